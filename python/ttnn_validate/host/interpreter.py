"""Evaluates the nodes of a dataflow graph, exactly or as the chip would."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..model.types import DType, TensorType
from .calls import Activation, HostCall, array_dtype, host_call
from .chip.approximate import APPROXIMATIONS
from .chip.arithmetic import Chip
from .chip.formats import BF16_BITS, cut, fits_in, stored
from .chip.vector_unit import as_written
from .dataflow import Dataflow
from .exact import EXACT, Array, NotComputable
from .mesh import PerChip as PerChip
from .mesh import across_chips, from_chips, on_each_chip
from .node import Node
from .semantics import OpRole

Held = TypeVar("Held")

# Operands or attributes that do not fit together make NumPy raise one of these.
_MALFORMED = (ArithmeticError, AttributeError, IndexError, KeyError, TypeError, ValueError)
_INT64_RANGE = (-(2.0**63), 2.0**63 - 1024)
"""As far as float64 can say it."""


def as_held(values: Any, type: TensorType) -> Array:
    """The values in the NumPy type for a tensor of this type. Floats are not rounded."""
    array = np.asanyarray(values)
    dtype = array_dtype(type.dtype)
    if array.dtype.kind == "f" and dtype.kind in "iu":
        # What NumPy makes of a float outside an integer type's range depends on the machine.
        array = np.nan_to_num(array.astype(np.float64)).clip(*_INT64_RANGE).astype(np.int64)
    is_one_repeated_element = array.size > 1 and not any(array.strides)
    if array.dtype != dtype and is_one_repeated_element:
        # Converting it as a whole would allocate every element.
        return np.broadcast_to(np.asarray(array.flat[0]).astype(dtype), array.shape)
    return np.asanyarray(array, dtype)


class Interpreter:
    """Computes single nodes of one graph."""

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
                    argument_type = self.graph.types[node.outputs[0]]
                    return [self._as_stored(node, inputs[0], argument_type, emulated=emulated)]
                return self._on_the_mesh(node, self.call(node), inputs, emulated=emulated and not node.on_cpu)
        except _MALFORMED as error:
            cause = f"{type(error).__name__}: {error}"
            raise NotComputable(f"its operands or attributes are not of a known form ({cause})") from None
        except MemoryError:
            raise NotComputable("the host has too little memory for its values") from None

    def _on_the_mesh(self, node: Node, call: HostCall, inputs: Sequence[Any], *, emulated: bool) -> list[Array]:
        if not call.semantics.collective:
            return on_each_chip(self.graph.mesh, inputs, partial(self._on_one_chip, node, call, emulated=emulated))
        arithmetic = Chip(node.op, self.graph.arch) if emulated else EXACT
        results = []
        for value, result in zip(node.outputs, across_chips(self.graph.mesh, call, inputs, arithmetic), strict=True):
            type = self.graph.types[value]
            held = as_held(result, type)
            if emulated and type.dtype.is_float:
                held = stored(as_written(node.op, held), type.dtype, on_device=True)
            results.append(from_chips(self.graph.mesh, held, type.shape))
        return results

    def _on_one_chip(self, node: Node, call: HostCall, inputs: Sequence[Any], *, emulated: bool) -> list[Array]:
        operands = [None if position is None else inputs[position] for position in call.operands]
        for position, activations in enumerate(call.before[: len(operands)]):
            if activations:
                activated = _activated(operands[position], activations, emulated)
                type = node.op.operands[position].tensor
                operands[position] = self._as_stored(node, activated, type, emulated=emulated)
        arithmetic = {}
        if call.takes_math:
            arithmetic["math"] = Chip(node.op, self.graph.arch) if emulated else EXACT
        returned = call.semantics.function(*operands, **call.keywords, **arithmetic)
        if not isinstance(returned, tuple):
            returned = (returned,)
        results = []
        for value, result in zip(node.outputs, returned, strict=True):
            type = self.graph.types[value]
            result = np.asarray(_activated(result, call.after, emulated))
            # Prepared weights keep the shape that they came with.
            if value not in self.graph.prepared:
                result = _shaped(result, type)
            results.append(self._as_stored(node, result, type, emulated=emulated))
        return results

    def _as_stored(self, node: Node, values: Any, type: TensorType, *, emulated: bool) -> Array:
        """What a tensor of this type holds of the values that the node makes. Only an emulation rounds them."""
        array = as_held(values, type)
        if not emulated or not type.dtype.is_float:
            return array
        if self.graph.is_lossless(node):
            return array
        if node.is_argument and type.dtype is DType.BF16 and fits_in(array, BF16_BITS):
            # As the very same array, a weight is neither held twice nor compared with itself.
            return array
        if traits_of(node.op.name).family is Family.WEIGHT_PREPARATION and type.dtype.is_block_float:
            # The convolution rounds them, since it knows which way their blocks run.
            return array
        if traits_of(node.op.name).packs_experts:
            return stored(array, type.dtype, on_device=False)
        on_device = any(not self.graph.types[value].on_host for value in self.graph.operands(node))
        array = as_written(node.op, array)
        return stored(array, type.dtype, on_device=on_device, computed=node.role is OpRole.COMPUTE)


class Live(Generic[Held]):
    """Goes through nodes in order, and holds each value until its last reader has run, or for good if in `keep`."""

    def __init__(self, graph: Dataflow, order: Iterable[Node], keep: Iterable[int] = ()) -> None:
        self._graph = graph
        self._order = list(order)
        self._reads_left = Counter(keep)
        for node in self._order:
            self._reads_left.update(graph.operands(node))
        self.values: dict[int, Held] = {}

    def __iter__(self) -> Iterator[Node]:
        for node in self._order:
            yield node
            self.release_after(node)

    def release_after(self, node: Node) -> None:
        """Lets go of the values that no other node has yet to read. Iterating does this by itself."""
        self._reads_left.subtract(self._graph.operands(node))
        for value in (*node.inputs, *node.outputs):
            if self._reads_left[value] <= 0:
                self.values.pop(value, None)

    def inputs(self, node: Node) -> list[Held | None] | None:
        """The value of each of its operands. None if one of its tensors could not be computed."""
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
    """Computes the `wanted` values, by default the outputs. Raises `NotComputable`.

    `argument` gives an argument's value. `adjust` is shown each node's inputs and outputs, and returns those to keep.
    """
    if wanted is None:
        wanted = graph.outputs
    interpreter = Interpreter(graph)
    order = graph.on_demand(graph.producers[value] for value in wanted)
    live: Live[Array] = Live(graph, order, keep=wanted)
    for node in live:
        inputs = [argument(node.outputs[0])] if node.is_argument else live.inputs(node)
        if inputs is None:
            inputs = []
        results = interpreter.evaluate(node, inputs, emulated=emulated)
        if adjust:
            results = adjust(node, inputs, results)
        live.values.update(zip(node.outputs, results, strict=True))
    return [live.values[value] for value in wanted]


def _activated(x: Any, activations: Sequence[Activation], emulated: bool) -> Any:
    for activation in activations:
        if emulated and activation.approximate:
            x = cut(APPROXIMATIONS[activation.name](x), BF16_BITS)
        else:
            x = activation.function(x, *activation.parameters)
    return x


def _shaped(result: Array, type: TensorType) -> Array:
    """The result in its declared shape. TTNN merges and pads dimensions freely, so the type has the last word."""
    if result.size == math.prod(type.shape):
        return result.reshape(type.shape)
    try:
        return np.broadcast_to(result, type.shape)
    except ValueError:
        raise NotComputable(f"it computes the shape {list(result.shape)}, and declares {list(type.shape)}") from None
