"""Finds a new cast, or a new type of a result, that could wrap an integer, round one, or cut off a fraction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from ...dialect.traits import traits_of
from ...model.program import Function, Op, Value
from ...model.schedule import DEALLOCATE
from ...model.types import DType, TensorType
from ..op_parts import positions_of
from .ranges import Range, Ranges, held_exactly, index_range


def harmful_cast(function: Function, originals: Mapping[int, Op], overwritten: Container[int]) -> str | None:
    """Says which cast of the edited function is not provably exact on whole numbers."""
    casts = [op for op in function.ops if op.id < 0 and _is_cast(op)]
    retyped = list(_retyped_results(function, originals))
    if not casts and not retyped:
        return None
    ranges = Ranges(function, overwritten)
    users = _users_by_value(function)
    for op in casts:
        source = op.operands[0].tensor.dtype
        target = op.results[0].tensor.dtype
        known = [ranges.of(op.operands[0]), _range_as_indices(op.results[0], users)]
        if not _is_exact(source, target, known):
            return f"a cast from {source} to {target} could change a whole number, or cut off a fraction"
    for op, declared, value in retyped:
        # The cast back looks harmless if it widens, but by then the op itself has wrapped or rounded.
        if not _is_exact(declared, value.tensor.dtype, [ranges.proven(value)]):
            return f"the result of {op.place} may not fit in {value.tensor.dtype}"
    return None


def _retyped_results(function: Function, originals: Mapping[int, Op]) -> Iterator[tuple[Op, DType, Value]]:
    """Each result whose data type an edit changed, after its op and the data type that it had."""
    for op in function.ops:
        if op.id < 0 or op is originals[op.id]:
            continue
        for old, new in zip(originals[op.id].results, op.results, strict=False):
            if _dtype(old) is not _dtype(new):
                yield op, old.tensor.dtype, new


def _users_by_value(function: Function) -> dict[int, list[Op]]:
    users: dict[int, list[Op]] = defaultdict(list)
    for op in function.ops:
        for value in op.operands:
            users[value.id].append(op)
    return users


def _dtype(value: Value) -> DType | None:
    return value.type.dtype if isinstance(value.type, TensorType) else None


def _is_cast(op: Op) -> bool:
    if not (traits_of(op.name).used_to_convert and op.operands and op.results):
        return False
    return _dtype(op.operands[0]) is not _dtype(op.results[0])


def _is_exact(source: DType, target: DType, known: list[Range | None]) -> bool:
    """Whether the cast keeps whole numbers within the `known` ranges. Other floats may be rounded."""
    bounds = [bound for bound in known if bound]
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
        valid = _indices_taken_by(user, value, users)
        if valid is None:
            return None
        highest.append(valid.high)
    return Range(0, max(highest)) if highest else None


def _indices_taken_by(user: Op, value: Value, users: Mapping[int, list[Op]]) -> Range | None:
    """The valid indices for one user, which may pass the value on to others. None if it is no index there."""
    traits = traits_of(user.name)
    lookup = traits.lookup
    if lookup and positions_of(value, user) == [lookup.indices] and lookup.table < len(user.operands):
        return index_range(user, user.operands[lookup.table], lookup.axis)
    if traits.used_to_convert:
        return _range_as_indices(user.results[0], users)
    return None
