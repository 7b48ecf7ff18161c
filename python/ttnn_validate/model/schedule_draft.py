"""A schedule while the scheduler is still adding steps to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from .program import Function, Op
from .schedule import Entry, Schedule, Stale, Step, Tracing
from .types import Type


@dataclass(frozen=True, slots=True)
class Freed:
    """A slot that its function has deallocated, and the step that did so."""

    slot: int
    step: int


Bound = int | Freed | tuple["Bound", ...]
"""What a value of the program is bound to in one call of its function: a slot, or for a tuple, one for each element."""


def slots_of(bound: Iterable[Bound]) -> tuple[int, ...]:
    """The slots, freed or not, with tuples flattened."""
    return tuple([leaf if isinstance(leaf, int) else leaf.slot for leaf in _flattened(bound)])


def first_stale(operands: Iterable[Bound]) -> Stale | None:
    """The first of an op's operands that has been freed, if any has."""
    for position, leaf in enumerate(_flattened(operands)):
        if isinstance(leaf, Freed):
            return Stale(position, leaf.step)
    return None


def _flattened(bound: Iterable[Bound]) -> Iterator[int | Freed]:
    for item in bound:
        if isinstance(item, tuple):
            yield from _flattened(item)
        else:
            yield item


@dataclass
class ScheduleDraft:
    """The fields of a `Schedule`, in a form that can grow."""

    steps: list[Step] = field(default_factory=list)
    types: list[Type] = field(default_factory=list)
    producers: list[int] = field(default_factory=list)
    retained: dict[int, int] = field(default_factory=dict)
    traced: bool = False
    spared: set[int] = field(default_factory=set)
    tracing: Tracing = Tracing.OUTSIDE
    """That of the next step."""

    @property
    def next_step(self) -> int:
        return len(self.steps)

    @property
    def next_slot(self) -> int:
        return len(self.types)

    def add_step(self, op: Op, function: Function, operands: Sequence[Bound]) -> tuple[int, ...]:
        """Appends a step, and returns the new slots of its results."""
        index = len(self.steps)
        first_slot = len(self.types)
        for result in op.results:
            self.types.append(result.type)
            self.producers.append(index)
        slots = tuple([bound for bound in operands if isinstance(bound, int)])
        stale = None
        # Few ops take a tuple or a freed slot.
        if len(slots) < len(operands):
            slots = slots_of(operands)
            stale = first_stale(operands)
        step = Step(
            index=index,
            op=op,
            function=function.name,
            operands=slots,
            results=tuple(range(first_slot, len(self.types))),
            stale=stale,
            tracing=self.tracing,
        )
        self.steps.append(step)
        return step.results

    def release(self, slots: Iterable[int]) -> None:
        """Lets these go out of scope after the latest step."""
        ended = tuple(slots)
        if ended:
            latest = self.steps[-1]
            self.steps[-1] = replace(latest, releases=tuple(dict.fromkeys(latest.releases + ended)))

    def retain(self, bound: Iterable[Bound]) -> None:
        """Makes `deallocate` leave these alone from the next step on."""
        for slot in slots_of(bound):
            self.retained.setdefault(slot, self.next_step)

    def finish(self, entries: Iterable[Entry]) -> Schedule:
        return Schedule(
            steps=tuple(self.steps),
            types=tuple(self.types),
            producers=tuple(self.producers),
            retained=self.retained,
            entries=tuple(entries),
            traced=self.traced,
            spared=frozenset(self.spared),
        )
