"""Bounds on the tensors that are known to hold whole numbers."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from types import MappingProxyType

from ...dialect.traits import axis_of, traits_of
from ...model.program import Function, Op, Value
from ...model.types import DType, TensorType

SIGNIFICANT_BITS = MappingProxyType({DType.F64: 53, DType.F32: 24, DType.F16: 11, DType.BF16: 8})


@dataclass(frozen=True, slots=True)
class Range:
    """The whole numbers from `low` to `high`, both included."""

    low: int
    high: int

    def fits(self, dtype: DType) -> bool:
        held = held_exactly(dtype)
        return held.low <= self.low and self.high <= held.high


def held_exactly(dtype: DType) -> Range:
    """The whole numbers around zero that a data type holds without a gap."""
    if dtype.is_float:
        # In a block float, a large neighbour takes an element's bits away.
        limit = 1 << SIGNIFICANT_BITS.get(dtype, 0)
        return Range(-limit, limit)
    is_signed = dtype.value.startswith("s")
    if is_signed:
        half = 1 << (dtype.bits - 1)
        return Range(-half, half - 1)
    return Range(0, (1 << dtype.bits) - 1)


def index_range(op: Op, table: Value, axis: int | None = None) -> Range:
    """The positions along an axis of `table`: by default the op's own, and if it has none, all its elements."""
    shape = table.tensor.shape
    if axis is None:
        axis = axis_of(op, len(shape))
    if axis is not None and -len(shape) <= axis < len(shape):
        return Range(0, shape[axis] - 1)
    return Range(0, table.tensor.volume - 1)


def takes_range_from_operands(op: Op) -> bool:
    """Whether the bounds on its results may depend on those on its operands."""
    return op.name in ("ttnn.typecast", "ttnn.pad") or traits_of(op.name).picks_from is not None


class Ranges:
    """What the ops of one function prove about its values. `overwritten` values may come to hold anything."""

    def __init__(self, function: Function, overwritten: Container[int]) -> None:
        self._proven: dict[int, Range] = {}
        for op in function.ops:
            for position, value in enumerate(op.results):
                if value.id in overwritten:
                    continue
                if found := self._derive(op, position):
                    self._proven[value.id] = found

    def proven(self, value: Value) -> Range | None:
        """The range that the value's op would give in a type that is wide enough."""
        return self._proven.get(value.id)

    def of(self, value: Value) -> Range | None:
        """The range that the value holds. None for a float that may hold a fraction."""
        if not isinstance(value.type, TensorType):
            return None
        dtype = value.type.dtype
        proven = self.proven(value)
        if dtype.is_float or (proven and proven.fits(dtype)):
            return proven
        return held_exactly(dtype)

    def _derive(self, op: Op, position: int) -> Range | None:
        traits = traits_of(op.name)
        if traits.gives_truth or op.name in ("ttnn.ones", "ttnn.zeros"):
            return Range(0, 1)
        if op.name == "ttnn.full":
            return _spanning(op.attributes.get("fill_value"))
        if op.name == "ttnn.arange" and _spanning(op.attributes.get("step")):
            return _spanning(op.attributes.get("start"), op.attributes.get("end"))
        if not op.operands or not isinstance(op.operands[0].type, TensorType):
            return None
        if position == traits.index_result:
            return index_range(op, op.operands[0])
        if not takes_range_from_operands(op):
            return None
        if op.name == "ttnn.typecast":
            return self.of(op.operands[0])
        if op.name == "ttnn.pad":
            padded = self.of(op.operands[0])
            if padded is None:
                return None
            return _spanning(padded.low, padded.high, op.attributes.get("value"))
        if position == 0 and traits.picks_from:
            return self._union(op.operands[traits.picks_from])
        return None

    def _union(self, values: tuple[Value, ...]) -> Range | None:
        """The range that covers all the tensors among these values, if each has one."""
        ends: list[int] = []
        for value in values:
            if not isinstance(value.type, TensorType):
                continue
            held = self.of(value)
            if held is None:
                return None
            ends += [held.low, held.high]
        return _spanning(*ends) if ends else None


def _spanning(*numbers: object) -> Range | None:
    """The range from the least to the greatest. None unless all are whole numbers."""
    whole = []
    for number in numbers:
        if isinstance(number, int) or (isinstance(number, float) and number.is_integer()):
            whole.append(int(number))
        else:
            return None
    return Range(min(whole), max(whole))
