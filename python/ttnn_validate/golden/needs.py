"""Works out what range an argument's elements must lie in, from the ops that read it.

Plain random numbers would index out of bounds, take the root of a negative, or overflow in a deep network.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from ..dialect.traits import index_count, traits_of
from ..host.calls import host_call
from ..host.dataflow import Dataflow
from ..host.exact import Ints, NotComputable
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.program import Op

_LONGEST_SEARCH = 200
"""In values."""
_MALFORMED = (NotComputable, AttributeError, IndexError, KeyError, TypeError, ZeroDivisionError)


class Want(IntEnum):
    """The sort of elements that an operand should have. Where ops disagree, the first of these wins."""

    ONE_HOT = auto()
    """For each expert a row, with a one for the chip that holds it."""
    HOMES = auto()
    """For each chip a row, with the number of the chip that holds each expert."""
    MASK = auto()
    INDEX = auto()
    START = auto()
    """Where a slice begins."""
    END = auto()
    """Where a slice ends."""
    EMPTY = auto()
    """A cache before its first tokens."""
    UNIT = auto()
    """Inside (-1, 1)."""
    POSITIVE = auto()
    NEAR_ONE = auto()
    WEIGHT = auto()
    """Scaled by its fan-in, so that a layer keeps the size of its activations."""
    SMALL = auto()
    INTEGER = auto()
    """Any, below a limit."""
    ANY = auto()


@dataclass(frozen=True, order=True, slots=True)
class Need:
    """What one op needs of one operand. The lesser of two needs is the more pressing."""

    want: Want = Want.ANY
    sizes: Ints = ()
    """For an index or an integer, how many there are. For a weight, its fan-in. For a slice from 0, its ends."""


_SCALE = Want.NEAR_ONE
_BIAS = Want.SMALL
_MEAN = Want.SMALL
_VARIANCE = Want.POSITIVE
_TTIR_BATCH_NORM_PARAMETERS = (_SCALE, _BIAS, _MEAN, _VARIANCE)
_TTNN_BATCH_NORM_PARAMETERS = (_MEAN, _VARIANCE, _SCALE, _BIAS)


def need_of(graph: Dataflow, argument: int) -> Need:
    return min(_needs(graph, argument), default=Need())


def _needs(graph: Dataflow, argument: int) -> Iterator[Need]:
    """The needs of all the ops that the argument's elements reach.

    They are followed through moves, and through shifts and clamps by a constant: a variance meets an epsilon, and an
    index a clamp, before the op that cares.
    """
    queue = deque([(argument, True)])
    seen = {argument}
    while queue and len(seen) < _LONGEST_SEARCH:
        value, is_unchanged = queue.popleft()
        for node in graph.users[value]:
            for need in needs_of_op(graph, node, value):
                if is_unchanged or need.want in (Want.INDEX, Want.POSITIVE):
                    yield need
            if _only_moves(node):
                queue += [(output, is_unchanged) for output in node.outputs if output not in seen]
                seen.update(node.outputs)
            elif traits_of(node.op.name).shifts_or_clamps and _other_operands_are_constant(graph, node, value):
                queue += [(output, False) for output in node.outputs if output not in seen]
                seen.update(node.outputs)


def _only_moves(node: Node) -> bool:
    return node.role in (OpRole.MOVE, OpRole.STORE)


def _other_operands_are_constant(graph: Dataflow, node: Node, value: int) -> bool:
    """An argument with one element counts as a constant."""
    for other in set(graph.operands(node)) - {value}:
        source = graph.producers[other]
        while _only_moves(source) and graph.operands(source):
            source = graph.producers[graph.operands(source)[0]]
        if source.role is not OpRole.CREATE:
            return False
        if source.is_argument and graph.types[source.outputs[0]].volume > 1:
            return False
    return True


def needs_of_op(graph: Dataflow, node: Node, value: int) -> Iterator[Need]:
    """One for each time that the op takes the value."""
    if node.role is not OpRole.COMPUTE:
        return
    try:
        # In the dialect's numbering, with None for an optional operand that is absent.
        call = host_call(node.op, node.destinations)
        operands = [None if index is None else node.inputs[index] for index in call.operands]
        shapes = [() if operand is None else graph.types[operand].shape for operand in operands]
        for position, operand in enumerate(operands):
            if operand == value:
                yield _need_of_operand(node.op, position, shapes)
    except _MALFORMED:
        # The comparison reports such an op.
        return


def _need_of_operand(op: Op, position: int, shapes: list[Ints]) -> Need:
    choices = index_count(op, position, shapes)
    if choices:
        return Need(Want.INDEX, (choices,))
    traits = traits_of(op.name)
    if traits.takes_truth:
        return Need(Want.MASK)
    if traits.needs_positive_input and position == 0:
        return Need(Want.POSITIVE)

    dialect, _, name = op.name.partition(".")
    match name, position:
        case ("where", 0) | ("sparse_matmul", 2):
            return Need(Want.MASK)
        case ("fill_cache" | "paged_fill_cache", 0):
            return Need(Want.EMPTY)
        case ("slice_dynamic", 1):
            return Need(Want.START, _slice_ends(op, rank=len(shapes[0])))
        case ("slice_dynamic", 2):
            return Need(Want.END, _slice_ends(op, rank=len(shapes[0])))
        case ("acos" | "asin" | "atanh" | "tan", _):
            return Need(Want.UNIT)
        case ("div" | "divide" | "remainder", 1) | ("quantize" | "dequantize" | "requantize", 1 | 3):
            return Need(Want.POSITIVE)
        case ("sampling", 2 | 3 | 4) | ("layer_norm_post_all_gather", 1):
            return Need(Want.POSITIVE)
        case ("all_to_all_dispatch" | "all_to_all_combine", 2) | ("moe_expert_token_remap", 1):
            return Need(Want.ONE_HOT)
        case ("all_to_all_dispatch_metadata" | "moe_compute", 3):
            return Need(Want.HOMES)
        case ("batch_norm" | "batch_norm_inference" | "batch_norm_training", _) if position > 0:
            parameters = _TTIR_BATCH_NORM_PARAMETERS if dialect == "ttir" else _TTNN_BATCH_NORM_PARAMETERS
            return Need(parameters[position - 1])
        case ("prod" | "cumprod", 0):
            return Need(Want.NEAR_ONE)
        case ("layer_norm" | "rms_norm", 1) | ("group_norm", 2):
            return Need(_SCALE)
        case ("matmul" | "linear" | "sparse_matmul" | "topk_router_gpt", 1):
            return Need(Want.WEIGHT, _contracted_size(op, shapes[1]))
        case ("dot_general", 1):
            fan_in = math.prod(shapes[1][axis] for axis in op.attributes["contract_dims_rhs"])
            return Need(Want.WEIGHT, (fan_in,))
        case ("conv1d" | "conv2d" | "conv3d" | "conv_transpose2d", 1):
            fan_in = math.prod(shapes[1]) // _output_channels(op)
            return Need(Want.WEIGHT, (fan_in,))
        case ("conv1d" | "conv2d" | "conv3d" | "conv_transpose2d" | "linear" | "layer_norm" | "rms_norm", 2):
            return Need(_BIAS)
    return Need(Want.ANY)


def _slice_ends(op: Op, rank: int) -> Ints:
    """Where a slice from 0 must end to give the op's result."""
    steps = op.attributes.get("step") or [1] * rank
    return tuple((size - 1) * step + 1 for size, step in zip(op.results[0].tensor.shape, steps, strict=False))


def _contracted_size(op: Op, weight: Ints) -> Ints:
    """The axis of a matrix product's second operand that is summed over. Empty for a scalar."""
    if op.attributes.get("transpose_b") or len(weight) < 2:
        return weight[-1:]
    return weight[-2:-1]


def _output_channels(convolution: Op) -> int:
    stated: int | None = convolution.attributes.get("out_channels")
    if stated:
        return stated
    axis: int = convolution.attributes.get("channel_dim", -1)
    return convolution.results[0].tensor.shape[axis]
