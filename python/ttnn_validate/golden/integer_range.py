"""Works out how large the made-up elements of an integer argument can be.

Small integers survive any float, and so hide a loss. Large ones are used unless an op that they reach needs them small:
as a shift, a divisor or an exponent, beside real floats, or in arithmetic that would overflow.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from ..dialect.traits import traits_of
from ..host.dataflow import Dataflow
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.types import DType
from .needs import Want, needs_of_op

SMALL_INTEGERS = 8
"""Integers below this can serve as a shift or a count, and some of them are equal."""
_LIMITS = (1 << 15, 1 << 12, 1 << 10)
"""The first two are beyond the 11 bits that the matrix unit keeps of a float32, and all are beyond bfloat16."""
_LARGEST_RESULT = 1 << 24
"""Exact arithmetic holds floats as float32."""
_LONGEST_SEARCH = 400
_KEEP_THE_SIZE = frozenset({"abs", "clamp_scalar", "clamp_tensor", "neg", "relu", "sign", "scatter", "max_pool2d"})
_DOUBLE_THE_SIZE = frozenset({"add", "subtract", "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor"})
_SHRINK_THE_FIRST = frozenset({"div", "divide", "remainder", "logical_right_shift", "right_shift", "floor", "ceil"})
_ADD_UP = frozenset({"cumsum", "mean", "sum"})


class _Reached(NamedTuple):
    """A value that the argument's elements reach."""

    value: int
    bound: int
    """Of its magnitudes."""
    is_copy: bool
    """Its elements are the argument's own."""
    is_clamped: bool = False


def integer_limit(graph: Dataflow, argument: int) -> int:
    """The made-up elements stay below this."""
    search = _Search(graph)
    for limit in _LIMITS:
        allowed = search.allowed(argument, limit)
        if allowed:
            return max(allowed, SMALL_INTEGERS)
    return SMALL_INTEGERS


class _Search:
    """Follows an argument through the ops that keep it an integer."""

    def __init__(self, graph: Dataflow) -> None:
        self._graph = graph

    def allowed(self, argument: int, limit: int) -> int | None:
        """`limit`, or a lower one that a table or a clamp suggests. None if an op cannot take numbers so large."""
        allowed = limit
        stack = [_Reached(argument, limit, is_copy=True)]
        seen = set(stack)
        while stack:
            reached = stack.pop()
            largest = _largest_in(self._graph.types[reached.value].dtype)
            if reached.is_copy:
                allowed = min(allowed, largest)
            elif reached.bound > largest:
                return None
            for node in self._graph.users[reached.value]:
                allowed = min(allowed, self._suggested_limit(node, reached) or allowed)
                results = self._results(node, reached, limit)
                if results is None or len(seen) > _LONGEST_SEARCH:
                    return None
                stack += [result for result in results if result not in seen]
                seen.update(results)
        return allowed

    def _suggested_limit(self, node: Node, reached: _Reached) -> int | None:
        """Beyond this, an op would fail, or treat all numbers alike."""
        if not reached.is_copy:
            return None
        for need in needs_of_op(self._graph, node, reached.value):
            if need.want is Want.INDEX:
                return need.sizes[0]
        highest = node.op.attributes.get("max")
        if isinstance(highest, int | float) and 0 <= highest < _LARGEST_RESULT:
            return int(highest) + 1
        if traits_of(node.op.name).gives_truth:
            for other in self._graph.operands(node):
                source = self._graph.producers[self._before_moves(other)]
                if source.op.name.endswith((".arange", ".constant")):
                    # Positions or classes, as for a mask or a one-hot.
                    size = max(self._graph.types[source.outputs[0]].shape, default=1)
                    return size if size > 1 else None
        return None

    def _results(self, node: Node, reached: _Reached, limit: int) -> list[_Reached] | None:
        """The node's results that carry the elements on. None if it needs them small."""
        if node.role in (OpRole.MOVE, OpRole.STORE):
            return [reached._replace(value=value) for value in node.outputs]
        wants = {need.want for need in needs_of_op(self._graph, node, reached.value)}
        if wants == {Want.MASK} or (wants == {Want.INDEX} and (reached.is_copy or reached.is_clamped)):
            return []
        if wants != {Want.ANY} or not self._real_floats.isdisjoint(node.inputs):
            return None

        name = node.op.name.partition(".")[2]
        traits = traits_of(f"ttnn.{name}")
        if traits.gives_truth or name == "argmax" or self._wraps_negatives(node, reached.value):
            return []
        result = node.outputs[0]
        if traits.picks_from or name in _KEEP_THE_SIZE:
            return [reached._replace(value=result, is_clamped=reached.is_clamped or name.startswith("clamp"))]
        factor = self._growth(node, name, reached.value, limit)
        if factor is None:
            return None
        return [_Reached(result, reached.bound * factor, is_copy=False, is_clamped=reached.is_clamped)]

    def _growth(self, node: Node, name: str, value: int, limit: int) -> int | None:
        """How many times larger than this operand the result may be, if its other operands are below `limit`."""
        types = self._graph.types
        if name in _DOUBLE_THE_SIZE:
            return 2
        if name == "multiply":
            return limit
        if name in _SHRINK_THE_FIRST and value not in node.inputs[1:]:
            return 1
        if name == "cumsum":
            return max(types[value].shape, default=1)
        if name in _ADD_UP:
            return types[value].volume // max(types[node.outputs[0]].volume, 1)
        return None

    def _wraps_negatives(self, node: Node, value: int) -> bool:
        """Whether this is the sum in `where(i < 0, i + n, i)`, which no made-up index ever takes."""
        if not node.op.name.endswith(".add"):
            return False
        users = self._graph.users[node.outputs[0]]
        origin = self._before_moves(value)
        return bool(users) and all(
            user.op.name.endswith(".where") and self._before_moves(user.inputs[-1]) == origin for user in users
        )

    def _before_moves(self, value: int) -> int:
        node = self._graph.producers[value]
        while node.role in (OpRole.MOVE, OpRole.STORE) and self._graph.operands(node):
            value = self._graph.operands(node)[0]
            node = self._graph.producers[value]
        return value

    @cached_property
    def _real_floats(self) -> set[int]:
        """The values that come from float arguments, beside which a large integer would drown everything else."""
        types = self._graph.types
        found = {value for value in self._graph.arguments if types[value].dtype.is_float}
        for node in self._graph.nodes:
            if not found.isdisjoint(node.inputs) and not traits_of(node.op.name).gives_truth:
                found.update(value for value in node.outputs if types[value].dtype.is_float)
        return found


def _largest_in(dtype: DType) -> int:
    if dtype.is_float or dtype is DType.BOOL:
        return _LARGEST_RESULT
    return min(1 << (dtype.bits - 1), _LARGEST_RESULT)
