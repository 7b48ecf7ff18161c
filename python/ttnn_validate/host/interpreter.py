"""Evaluates the nodes of a dataflow graph, exactly or as the chip would."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from ..model.types import TensorType
from .calls import Activation, HostCall, array_dtype, host_call
from .chip.approximate import APPROXIMATIONS
from .chip.arithmetic import Chip
from .chip.formats import BF16_BITS, cut, stored
from .dataflow import Dataflow, Node
from .exact import EXACT, Array, NotComputable
from .ops.creation import PREPARATIONS
from .semantics import OpRole

Held = TypeVar("Held")

# Operands or attributes that do not fit together make NumPy stumble in one of these ways.
_MALFORMED = (ArithmeticError, AttributeError, IndexError, KeyError, TypeError, ValueError)


class PerChip(np.ndarray):  # type: ignore[type-arg]
    """A tensor that differs between the chips of a mesh. Its first two axes are the mesh's."""


def as_held(values: Any, type: TensorType) -> Array:
    """In the NumPy type for a tensor of this type. Floats are not rounded."""
    array, dtype = np.asanyarray(values), array_dtype(type.dtype)
    if array.dtype.kind == "f" and dtype.kind in "iu":
        # What NumPy makes of a float outside an integer type's range depends on the machine.
        array = np.nan_to_num(array.astype(np.float64)).clip(-(2.0**63), 2.0**63 - 1024).astype(np.int64)
    if array.dtype != dtype and array.size > 1 and not any(array.strides):
        return np.broadcast_to(np.asarray(array.flat[0]).astype(dtype), array.shape)
    return np.asanyarray(array, dtype)


class Interpreter:
    def __init__(self, graph: Dataflow) -> None:
        self.graph = graph
        self._calls: dict[Node, HostCall] = {}

    def call(self, node: Node) -> HostCall:
        if node not in self._calls:
            call = host_call(node.op, node.destinations)
            if node.role is OpRole.CREATE:
                # It may hold a large constant.
                return call
            self._calls[node] = call
        return self._calls[node]

    def evaluate(self, node: Node, inputs: Sequence[Any], emulated: bool = False) -> list[Array]:
        """The node's outputs, given an array for each tensor operand, or an argument's own. Raises `NotComputable`."""
        try:
            with np.errstate(all="ignore"):
                if node.is_argument:
                    return [self._kept(node, inputs[0], self.graph.types[node.outputs[0]], emulated)]
                return self._on_the_mesh(node, self.call(node), inputs, emulated and not node.on_cpu)
        except _MALFORMED as error:
            cause = f"{type(error).__name__}: {error}"
            raise NotComputable(f"its operands or attributes are not of a known form ({cause})") from None
        except MemoryError:
            raise NotComputable("the host has too little memory for its values") from None

    def _on_the_mesh(self, node: Node, call: HostCall, inputs: Sequence[Any], emulated: bool) -> list[Array]:
        mesh = self.graph.mesh
        if call.semantics.collective:
            type = self.graph.types[node.outputs[0]]
            chips = np.asarray(inputs[0]) if isinstance(inputs[0], PerChip) else _everywhere(inputs[0], mesh)
            result = as_held(call.semantics.function(chips, **call.keywords), type)
            result = stored(result, type.dtype, on_device=True) if emulated else result
            if result.shape[2:] != type.shape:
                raise NotComputable(
                    f"on a mesh of {mesh[0]}x{mesh[1]} its result has the shape {list(result.shape[2:])}"
                )
            alike = all(np.array_equal(result[chip], result[0, 0]) for chip in np.ndindex(*result.shape[:2]))
            return [result[0, 0] if alike else np.broadcast_to(result, mesh + type.shape).view(PerChip)]
        if not any(isinstance(value, PerChip) for value in inputs):
            return self._on_one_chip(node, call, inputs, emulated)
        each = (
            self._on_one_chip(
                node, call, [np.asarray(x[chip]) if isinstance(x, PerChip) else x for x in inputs], emulated
            )
            for chip in np.ndindex(*mesh)
        )
        return [np.stack(parts).reshape(mesh + parts[0].shape).view(PerChip) for parts in zip(*each, strict=True)]

    def _on_one_chip(self, node: Node, call: HostCall, inputs: Sequence[Any], emulated: bool) -> list[Array]:
        operands = [None if position is None else inputs[position] for position in call.operands]
        for position, activations in enumerate(call.before[: len(operands)]):
            if activations:
                activated = _activated(operands[position], activations, emulated)
                operands[position] = self._kept(node, activated, node.op.operands[position].tensor, emulated)
        keywords = {"math": Chip(node.op) if emulated else EXACT} if call.takes_math else {}
        returned = call.semantics.function(*operands, **call.keywords, **keywords)
        results = []
        for value, result in zip(node.outputs, returned if isinstance(returned, tuple) else [returned], strict=True):
            type = self.graph.types[value]
            result = np.asarray(_activated(result, call.after, emulated))
            results.append(
                self._kept(node, result if value in self.graph.prepared else _shaped(result, type), type, emulated)
            )
        return results

    def _kept(self, node: Node, values: Any, type: TensorType, emulated: bool) -> Array:
        array = as_held(values, type)
        if not emulated or not type.dtype.is_float:
            return array
        if self.graph.is_lossless(node):
            return array
        if node.op.name in PREPARATIONS and type.dtype.is_block_float:
            # The convolution rounds them, since it knows which way their blocks run.
            return array
        on_device = any(not self.graph.types[value].on_host for value in self.graph.operands(node))
        return stored(array, type.dtype, on_device, computed=node.role is OpRole.COMPUTE)


class Live(Generic[Held]):
    """Holds each value until the last of `order` that reads it has run."""

    def __init__(self, graph: Dataflow, order: Iterable[Node], keep: Iterable[int] = ()) -> None:
        self._graph, self._order = graph, list(order)
        self._reads = Counter(value for node in self._order for value in graph.operands(node)) + Counter(keep)
        self.values: dict[int, Held] = {}

    def __iter__(self) -> Iterator[Node]:
        for node in self._order:
            yield node
            self._reads.subtract(self._graph.operands(node))
            for value in (*node.inputs, *node.outputs):
                if self._reads[value] <= 0:
                    self.values.pop(value, None)

    def inputs(self, node: Node) -> list[Held | None] | None:
        """None if one of its tensors could not be computed."""
        if any(value not in self.values for value in self._graph.operands(node)):
            return None
        return [self.values.get(value) for value in node.inputs]


def run(
    graph: Dataflow,
    argument: Callable[[int], Array],
    wanted: Sequence[int] | None = None,
    emulated: bool = False,
    adjust: Callable[[Node, list[Any], list[Array]], list[Array]] | None = None,
) -> list[Array]:
    """The `wanted` values, by default the outputs. Raises `NotComputable`.

    `argument` gives an argument's value. `adjust` is shown each node's inputs and outputs, and returns those to keep.
    """
    wanted = graph.outputs if wanted is None else wanted
    interpreter = Interpreter(graph)
    live: Live[Array] = Live(graph, graph.on_demand(graph.producers[value] for value in wanted), wanted)
    for node in live:
        inputs = [argument(node.outputs[0])] if node.is_argument else live.inputs(node) or []
        results = interpreter.evaluate(node, inputs, emulated)
        live.values.update(zip(node.outputs, adjust(node, inputs, results) if adjust else results, strict=True))
    return [live.values[value] for value in wanted]


def _everywhere(array: Array, mesh: tuple[int, int]) -> Array:
    return np.broadcast_to(array, mesh + array.shape)


def _activated(x: Any, activations: Sequence[Activation], emulated: bool) -> Any:
    for activation in activations:
        if emulated and activation.approximate:
            x = cut(APPROXIMATIONS[activation.name](x), BF16_BITS)
        else:
            x = activation.function(x, *activation.parameters)
    return x


def _shaped(result: Array, type: TensorType) -> Array:
    """TTNN merges and pads dimensions freely, so the type has the last word on the shape."""
    if result.size == math.prod(type.shape):
        return result.reshape(type.shape)
    try:
        return np.broadcast_to(result, type.shape)
    except ValueError:
        raise NotComputable(f"it computes the shape {list(result.shape)}, and declares {list(type.shape)}") from None
