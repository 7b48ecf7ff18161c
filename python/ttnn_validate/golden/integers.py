"""Follows integers through floats, and finds the op that changes them.

A float that is worked out from integers and constants alone may round harmlessly, as a position does on its way into a
cosine. It is an error once the float is used as an integer again: cast to one, ranked, compared, used as an index, or
returned where the reference returns integers.
"""

from __future__ import annotations

import numpy as np

from ..dialect.traits import is_drawing, traits_of
from ..dialect.vocabulary import Family
from ..host.chip.formats import stored
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.types import DType
from .measurement import LostIntegers
from .versions import Change, Integral, Operands, Versions

_EXACT_IN_BFLOAT16 = 1 << 8
"""Every whole number up to this survives a float type."""
_EXACT_IN_FLOAT32 = 1 << 24
_LARGEST_INT32 = (1 << 31) - 1
"""Graphs use it for "none", and its neighbours serve as well."""
_FIRST_LOOK = 64


class IntegerWatch:
    """Says of each result whether it is integral, and collects the changes that did harm."""

    def __init__(self, graph: Dataflow, reference: Dataflow | None) -> None:
        self.lost: dict[Node, LostIntegers] = {}
        """By the op that uses them."""
        self._graph = graph
        self._in_reference: set[int] = set()
        """The arguments and outputs that the reference has as integers."""
        if reference:
            pairs = [
                *zip(graph.arguments, reference.arguments, strict=False),
                *zip(graph.outputs, reference.outputs, strict=False),
            ]
            for value, original in pairs:
                dtype = reference.types[original].dtype
                if not dtype.is_float and dtype is not DType.BOOL:
                    self._in_reference.add(value)

    def follow(self, node: Node, index: int, operands: Operands, result: Versions, ideal: Array) -> Integral | None:
        """What is known of one result, given its own versions and its operands'."""
        value = node.outputs[index]
        tensors = [] if node.is_argument else [operand for operand in operands if operand]
        is_discrete = self._is_discrete(node, index)
        dtype = self._graph.types[value].dtype
        if traits_of(node.op.name).ranked_result == index and dtype.is_float:
            self._watch_index_type(node, ideal, dtype)
        if not all(operand.integral for operand in tensors):
            return Integral(is_copy=not dtype.is_float) if is_discrete else None
        if not is_discrete and not self._stays_integral(node, value, result.exact):
            return None

        changes = [operand.integral.change for operand in tensors if operand.integral and operand.integral.change]
        change = changes[0] if changes else self._change_by(node, index, tensors, result, ideal)
        is_integer_again = is_discrete or value in self._in_reference
        if change and is_integer_again and (_shows(change, result) or self._tells_copies_apart(node, index, tensors)):
            self.lost.setdefault(node, LostIntegers(change, user=node))
        if is_discrete:
            return Integral(is_copy=not dtype.is_float)
        if node.role in (OpRole.MOVE, OpRole.STORE):
            return Integral(any(operand.integral and operand.integral.is_copy for operand in tensors), change)
        return Integral(is_copy=value in self._in_reference, change=change)

    def _watch_index_type(self, node: Node, indices: Array, dtype: DType) -> None:
        words = _changed_in_words(indices, stored(indices, dtype))
        if words:
            self.lost.setdefault(node, LostIntegers(Change(node, words), user=node))

    def _is_discrete(self, node: Node, index: int) -> bool:
        traits = traits_of(node.op.name)
        is_float = self._graph.types[node.outputs[index]].dtype.is_float
        return not is_float or traits.gives_truth or traits.ranked_result == index

    def _stays_integral(self, node: Node, value: int, exact: Array) -> bool:
        """For a float whose operands, if it has any, are all integral."""
        if node.is_argument:
            return value in self._in_reference
        if is_drawing(node.op):
            return False
        if node.role is OpRole.CREATE:
            return _is_whole(exact) or bool(exact.min() == exact.max())
        # A quotient on its way to a floor is not whole.
        is_rational = traits_of(node.op.name).family is Family.BINARY or node.op.name == "ttnn.reciprocal"
        return is_rational or node.role is not OpRole.COMPUTE or _is_whole(exact)

    def _change_by(
        self, node: Node, index: int, tensors: list[Versions], result: Versions, ideal: Array
    ) -> Change | None:
        """What this op itself does to integers that it gets unchanged."""
        if traits_of(node.op.name).ranked_result == index:
            # It may take another index of a tie.
            return None
        if node.role is OpRole.STORE and tensors and tensors[0].actual.dtype.kind in "iu" and ideal.dtype.kind == "f":
            integers = tensors[0].actual
            words = _changed_in_words(integers, result.actual)
            too_large = words is not None and _changed_in_words(integers, ideal) is not None
            return Change(node, words, in_exact_too=too_large) if words else None
        words = _changed_in_words(ideal, result.actual)
        return Change(node, words) if words else None

    def _tells_copies_apart(self, node: Node, index: int, tensors: list[Versions]) -> bool:
        """Whether the op ranks or compares changed integers, so that only luck keeps its result right."""
        if not any(operand.integral and operand.integral.is_copy and operand.integral.change for operand in tensors):
            return False
        traits = traits_of(node.op.name)
        if traits.ranked_result == index:
            return True
        # No rounding takes a large integer past a small one.
        compares = traits.gives_truth and not traits.takes_truth and len(tensors) > 1
        return compares and all(np.abs(operand.exact).max() >= _EXACT_IN_BFLOAT16 for operand in tensors)

    def watch_indices(self, node: Node, operands: Operands) -> None:
        """For an op that takes floats as indices. It need not be computable, since they may now be out of range."""
        lookup = traits_of(node.op.name).lookup
        indices = operands[lookup.indices] if lookup and lookup.indices < len(operands) else None
        change = indices.integral.change if indices and indices.integral else None
        if indices and change and _shows(change, indices):
            self.lost.setdefault(node, LostIntegers(change, user=node))


def _shows(change: Change, result: Versions) -> bool:
    """Whether the change reaches this value."""
    if result.leeway and result.actual.shape == result.exact.shape:
        if not result.leeway.admits(result.actual, result.exact).all():
            return True
    elif result.actual is not result.exact and np.any(result.actual != result.exact):
        return True
    if not change.in_exact_too:
        return False
    magnitudes = np.abs(result.exact.astype(np.float64))
    return bool(np.any((magnitudes >= _EXACT_IN_FLOAT32) & (magnitudes < _LARGEST_INT32)))


def _is_whole(array: Array) -> bool:
    start = np.asarray(array.flat[:_FIRST_LOOK])
    return np.array_equal(start, np.rint(start)) and np.array_equal(array, np.rint(array))


def _changed_in_words(right: Array, found: Array) -> str | None:
    """As in "it changes 3 of 77 numbers: 49407 becomes 49408". None if none is changed."""
    if right is found:
        return None
    right, found = np.broadcast_arrays(right, found)
    is_changed = (right != found) & ~(np.isnan(right) & np.isnan(found))
    count = np.count_nonzero(is_changed)
    if not count:
        return None
    first = int(np.argmax(is_changed))
    example = f"{right.flat[first].item():.10g} becomes {found.flat[first].item():.10g}"
    return f"it changes {count:,} of {right.size:,} numbers: {example}"
