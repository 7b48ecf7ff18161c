"""Bounds on the tensors that are known to hold whole numbers."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from types import MappingProxyType

from ...dialect.traits import axis_of, traits_of
from ...model.program import Function, Op, Value
from ...model.types import DType, TensorType

_SIGNIFICANT_BITS = MappingProxyType({DType.F64: 53, DType.F32: 24, DType.F16: 11, DType.BF16: 8})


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
        limit = 1 << _SIGNIFICANT_BITS.get(dtype, 0)
        return Range(-limit, limit)
    if dtype.value.startswith("s"):
        half = 1 << dtype.bits - 1
        return Range(-half, half - 1)
    return Range(0, (1 << dtype.bits) - 1)


def index_range(op: Op, table: Value, axis: int | None = None) -> Range:
    """The positions along an axis of `table`: by default the op's own, and if it has none, all its elements."""
    shape = table.tensor.shape
    if axis is None:
        axis = axis_of(op, len(shape))
    size = shape[axis] if axis is not None and -len(shape) <= axis < len(shape) else table.tensor.volume
    return Range(0, size - 1)


class Ranges:
    """What the ops of one function prove about its values. `overwritten` values may come to hold anything."""

    def __init__(self, function: Function, overwritten: Container[int]) -> None:
        self._proven: dict[int, Range] = {}
        for op in function.ops:
            for position, value in enumerate(op.results):
                if value.id not in overwritten and (found := self._derive(op, position)):
                    self._proven[value.id] = found

    def proven(self, value: Value) -> Range | None:
        """What its op would give in a type that is wide enough."""
        return self._proven.get(value.id)

    def of(self, value: Value) -> Range | None:
        """What it holds. None for a float that may hold a fraction."""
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
        if op.name == "ttnn.typecast":
            return self.of(op.operands[0])
        if op.name == "ttnn.pad":
            padded = self.of(op.operands[0])
            return padded and _spanning(padded.low, padded.high, op.attributes.get("value"))
        if position == 0 and traits.picks_from:
            sources = [self.of(value) for value in op.operands[traits.picks_from] if isinstance(value.type, TensorType)]
            if sources and all(sources):
                return _spanning(*(end for source in sources if source for end in (source.low, source.high)))
        return None


def _spanning(*numbers: object) -> Range | None:
    """None unless all are whole numbers."""
    whole = [int(n) for n in numbers if isinstance(n, int) or (isinstance(n, float) and n.is_integer())]
    return Range(min(whole), max(whole)) if len(whole) == len(numbers) else None
