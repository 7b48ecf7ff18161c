"""Finds a new cast, or a new type of a result, that could wrap an integer, round one, or cut off a fraction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping

from ...dialect.traits import traits_of
from ...model.program import Function, Op, Value
from ...model.schedule import DEALLOCATE
from ...model.types import DType, TensorType
from .ranges import Range, Ranges, held_exactly, index_range

_CONVERSIONS = frozenset(
    f"ttnn.{name}" for name in ("from_device", "reshape", "to_device", "to_layout", "to_memory_config", "typecast")
)


def harmful_cast(function: Function, originals: Mapping[int, Op], overwritten: Container[int]) -> str | None:
    """Says which cast of the edited function is not provably exact on whole numbers."""
    casts = [op for op in function.ops if op.id < 0 and _is_cast(op)]
    retyped = [
        (op, old.tensor.dtype, new)
        for op in function.ops
        if op.id >= 0 and op is not originals[op.id]
        for old, new in zip(originals[op.id].results, op.results, strict=False)
        if _dtype(old) is not _dtype(new)
    ]
    if not casts and not retyped:
        return None
    ranges = Ranges(function, overwritten)
    users: dict[int, list[Op]] = defaultdict(list)
    for op in function.ops:
        for value in op.operands:
            users[value.id].append(op)
    for op in casts:
        source = op.operands[0].tensor.dtype
        target = op.results[0].tensor.dtype
        bounds = [ranges.of(op.operands[0]), _range_as_indices(op.results[0], users)]
        if not _is_exact(source, target, [bound for bound in bounds if bound]):
            return f"a cast from {source} to {target} could change a whole number, or cut off a fraction"
    for op, declared, value in retyped:
        # The cast back looks harmless if it widens, but by then the op itself has wrapped or rounded.
        proven = ranges.proven(value)
        if not _is_exact(declared, value.tensor.dtype, [proven] if proven else []):
            return f"the result of {op.place} may not fit in {value.tensor.dtype}"
    return None


def _dtype(value: Value) -> DType | None:
    return value.type.dtype if isinstance(value.type, TensorType) else None


def _is_cast(op: Op) -> bool:
    if op.name not in _CONVERSIONS or not (op.operands and op.results):
        return False
    return _dtype(op.operands[0]) is not _dtype(op.results[0])


def _is_exact(source: DType, target: DType, bounds: list[Range]) -> bool:
    """`bounds` are what is known of the values. Floats that are not known to be whole numbers may be rounded."""
    if any(bound.fits(target) for bound in bounds):
        return True
    if source.is_float and target.is_float:
        return not bounds or held_exactly(source).fits(target)
    return not source.is_float and held_exactly(source).fits(target)


def _range_as_indices(value: Value, users: Mapping[int, list[Op]]) -> Range | None:
    """The valid indices, if the value is used as nothing else. Any other index was out of bounds already."""
    highest = []
    for user in users.get(value.id, ()):
        if user.name == DEALLOCATE:
            continue
        lookup = traits_of(user.name).lookup
        positions = [position for position, operand in enumerate(user.operands) if operand.id == value.id]
        if lookup and positions == [lookup.indices] and lookup.table < len(user.operands):
            highest.append(index_range(user, user.operands[lookup.table], lookup.axis).high)
        elif user.name in _CONVERSIONS and (later := _range_as_indices(user.results[0], users)):
            highest.append(later.high)
        else:
            return None
    return Range(0, max(highest)) if highest else None
