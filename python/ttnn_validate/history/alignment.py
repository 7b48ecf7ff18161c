"""Finds, for each op of one compile, the same op in another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..model.location import UNKNOWN_LOCATION
from ..model.program import Op, Value
from ..model.report import Report
from ..model.schedule import ARGUMENT, DEALLOCATE, RETURN, Schedule, Step
from ..model.types import TensorType
from .matching import match_in_tiers
from .names import stable_loc

_BOOKKEEPING = frozenset({ARGUMENT, RETURN, DEALLOCATE, "ttnn.get_device"})


@dataclass(frozen=True, slots=True)
class Compiled:
    """One side of a comparison."""

    report: Report
    schedule: Schedule
    """That of the run, so that the report's steps count in it."""
    arch: str


Aligned = Sequence[tuple[Step, Step]]
"""Each op that both have, as its old and its new step, in the new order."""


def first_runs(schedule: Schedule) -> list[Step]:
    """A step for each op that does something. An op in a trace, or in a function that is called again, has several."""
    steps: dict[int, Step] = {}
    for step in schedule.steps:
        if step.op.name not in _BOOKKEEPING:
            steps.setdefault(step.op.id, step)
    return list(steps.values())


def align(old: Schedule, new: Schedule) -> Aligned:
    before, after = _without_conversions(old), _without_conversions(new)
    keys = (_same_with_attributes, _same_in_full, _same_renumbered, _same_place, _same_shapes, _replaced_in_place)
    matches = match_in_tiers([step.op for step in before], [step.op for step in after], keys)
    return [(before[matches[position]], after[position]) for position in sorted(matches)]


def _without_conversions(schedule: Schedule) -> list[Step]:
    """Each level puts its conversions elsewhere. What they do shows in the types of the ops around them."""
    return [step for step in first_runs(schedule) if traits_of(step.op.name).family is not Family.CONVERSION]


def _same_with_attributes(op: Op) -> Hashable:
    """Constants often share a location and a shape, and each level has them in another order."""
    return _same_in_full(op), tuple(sorted((name, str(value)) for name, value in op.attributes.items()))


def _same_in_full(op: Op) -> Hashable:
    return op.location.text, _same_shapes(op)


def _same_renumbered(op: Op) -> Hashable:
    return stable_loc(op.location.name), _same_shapes(op)


def _same_place(op: Op) -> Hashable | None:
    place = _replaced_in_place(op)
    return place and (op.name, place)


def _same_shapes(op: Op) -> Hashable:
    return op.name, _shapes(op.operands), _shapes(op.results)


def _replaced_in_place(op: Op) -> Hashable | None:
    """As when a matmul has become a linear. A reshape bears the location of the op that it was made for."""
    if op.location.name == UNKNOWN_LOCATION.name:
        return None
    volumes = tuple(value.type.volume for value in op.results if isinstance(value.type, TensorType))
    return op.location.text, volumes, traits_of(op.name).family or op.name


def _shapes(values: Iterable[Value]) -> Hashable:
    return tuple(value.type.shape for value in values if isinstance(value.type, TensorType))
