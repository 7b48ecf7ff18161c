"""What the ops that read an argument need of its values, so that random ones make sense."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from ..host.calls import host_call
from ..host.dataflow import Dataflow, Node
from ..host.exact import Ints, NotComputable
from ..host.semantics import OpRole

_LONGEST_SEARCH = 200
_POSITIVE = ("log", "log10", "log1p", "log2", "pow", "pow_scalar", "pow_tensor", "reciprocal", "rsqrt", "sqrt")
_LOGICAL = ("logical_and", "logical_not", "logical_or", "logical_xor", "reduce_and", "reduce_or")
_KEEP_THEIR_RANGE = ("add", "clamp_scalar", "clamp_tensor", "maximum", "minimum")


class Want(IntEnum):
    """Where ops disagree, the first of these wins."""

    MASK = auto()
    INDEX = auto()
    START = auto()
    END = auto()
    EMPTY = auto()
    """A cache before its first tokens."""
    UNIT = auto()
    """Inside (-1, 1)."""
    POSITIVE = auto()
    NEAR_ONE = auto()
    WEIGHT = auto()
    SMALL = auto()
    ANY = auto()


@dataclass(frozen=True, order=True, slots=True)
class Need:
    want: Want = Want.ANY
    sizes: Ints = ()
    """For an index, how many there are to choose from. For a weight, its fan-in. For a slice from 0, its ends."""


def need_of(graph: Dataflow, argument: int) -> Need:
    return min(_needs(graph, argument), default=Need())


def _needs(graph: Dataflow, argument: int) -> Iterator[Need]:
    queue, seen = deque([(argument, True)]), {argument}
    while queue and len(seen) < _LONGEST_SEARCH:
        value, direct = queue.popleft()
        for node in graph.users[value]:
            name = node.op.name.partition(".")[2]
            for need in _asked(graph, node, value):
                if direct or need.want in (Want.INDEX, Want.POSITIVE):
                    yield need
            moves = node.role in (OpRole.MOVE, OpRole.STORE)
            # A variance meets an epsilon, and an index a clamp, before the op that cares.
            if moves or (name in _KEEP_THEIR_RANGE and _alone_with_constants(graph, node, value)):
                queue += [(output, direct and moves) for output in node.outputs if output not in seen]
                seen.update(node.outputs)


def _alone_with_constants(graph: Dataflow, node: Node, value: int) -> bool:
    for other in set(graph.operands(node)) - {value}:
        source = graph.producers[other]
        while source.role in (OpRole.MOVE, OpRole.STORE) and graph.operands(source):
            source = graph.producers[graph.operands(source)[0]]
        if source.role is not OpRole.CREATE or (source.is_argument and graph.types[source.outputs[0]].volume > 1):
            return False
    return True


def _asked(graph: Dataflow, node: Node, value: int) -> Iterator[Need]:
    if node.role is not OpRole.COMPUTE:
        return
    try:
        operands = [None if i is None else node.inputs[i] for i in host_call(node.op, node.destinations).operands]
        shapes = [() if operand is None else graph.types[operand].shape for operand in operands]
        yield from (_need(node, position, shapes) for position, operand in enumerate(operands) if operand == value)
    except (NotComputable, AttributeError, IndexError, KeyError, TypeError, ZeroDivisionError):
        # The comparison reports such an op.
        return


def _need(node: Node, position: int, shapes: list[Ints]) -> Need:
    op, (dialect, _, name) = node.op, node.op.name.partition(".")
    if count := _index_count(node, name, position, shapes):
        return Need(Want.INDEX, (count,))
    match name, position:
        case ("where", 0) | ("sparse_matmul", 2):
            return Need(Want.MASK)
        case ("fill_cache" | "paged_fill_cache", 0):
            return Need(Want.EMPTY)
        case ("slice_dynamic", 1 | 2):
            steps = op.attributes.get("step") or [1] * len(shapes[0])
            ends = tuple((size - 1) * step + 1 for size, step in zip(op.results[0].tensor.shape, steps, strict=False))
            return Need(Want.START if position == 1 else Want.END, ends)
        case ("acos" | "asin" | "atanh" | "tan", _):
            return Need(Want.UNIT)
        case ("div" | "divide" | "remainder", 1) | ("quantize" | "dequantize" | "requantize", 1 | 3):
            return Need(Want.POSITIVE)
        case ("batch_norm" | "batch_norm_inference", _) if position:
            parts = "wbmv" if dialect == "ttir" else "mvwb"
            return Need({"v": Want.POSITIVE, "w": Want.NEAR_ONE}.get(parts[position - 1], Want.SMALL))
        case ("prod" | "cumprod", 0) | ("layer_norm" | "rms_norm", 1) | ("group_norm", 2):
            return Need(Want.NEAR_ONE)
        case ("matmul" | "linear" | "sparse_matmul" | "topk_router_gpt", 1):
            return Need(Want.WEIGHT, shapes[1][-1:] if op.attributes.get("transpose_b") else shapes[1][-2:][:1])
        case ("dot_general", 1):
            return Need(Want.WEIGHT, (math.prod(shapes[1][axis] for axis in op.attributes["contract_dims_rhs"]),))
        case ("conv1d" | "conv2d" | "conv3d" | "conv_transpose2d", 1):
            channels = (
                op.attributes.get("out_channels") or op.results[0].tensor.shape[op.attributes.get("channel_dim", -1)]
            )
            return Need(Want.WEIGHT, (math.prod(shapes[1]) // channels,))
        case ("conv1d" | "conv2d" | "conv3d" | "conv_transpose2d" | "linear" | "layer_norm" | "rms_norm", 2):
            return Need(Want.SMALL)
    return Need(Want.MASK if name in _LOGICAL else Want.POSITIVE if name in _POSITIVE and not position else Want.ANY)


def _index_count(node: Node, name: str, position: int, shapes: list[Ints]) -> int:
    """How many things the operand chooses from, or 0 if it is no index."""
    if name == "paged_scaled_dot_product_attention_decode" and node.op.name.startswith("ttir") and position > 4:
        position -= 1
    match name, position:
        case ("embedding" | "embedding_bw" | "embedding_backward", 0):
            return math.prod(shapes[1][:-1])
        case ("gather" | "scatter", 1):
            return int(shapes[0][node.op.attributes["dim"]])
        case ("update_cache" | "paged_update_cache", 2):
            return shapes[0][2] * (shapes[3][1] if len(shapes) > 3 else 1)
        case ("paged_update_cache", 3) | ("paged_fill_cache", 2):
            return shapes[0][0]
        case ("paged_fill_cache", 3):
            return shapes[2][0]
        case ("scaled_dot_product_attention_decode", 4):
            return shapes[1][2]
        case ("paged_scaled_dot_product_attention_decode" | "chunked_scaled_dot_product_attention", 3):
            return shapes[1][0]
        case ("paged_scaled_dot_product_attention_decode", 5):
            return shapes[1][2] * shapes[3][1]
    return 0
