"""A program as the one straight list of steps that running it takes.

Calls, cached constants and traces are inlined here, once, so that the runtime, the host interpreter, the handlers and
the script writers agree on what runs when. A value of one call of a function is a *slot*: an index into
`Schedule.types`.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from .program import Function, Op, Value
from .types import TensorType, Type

ARGUMENT = "func.func"
"""The step that makes one argument of an entry function."""
RETURN = "func.return"
"""The last step of an entry function. Returns of inlined functions are not steps."""
HOST_CALL = "func.call"
"""A call of a function that runs on the CPU. Other calls are not steps."""
DEALLOCATE = "ttnn.deallocate"


class Tracing(Enum):
    """Whether a step runs while a trace is being captured."""

    OUTSIDE = auto()
    WARM = auto()
    """It does, and the same step ran once before the capture began."""
    COLD = auto()


@dataclass(frozen=True, slots=True)
class Stale:
    """An operand that its own function has deallocated. The runtime has forgotten it, even if its buffer lives on."""

    position: int
    freed_by: int


@dataclass(frozen=True, slots=True)
class Step:
    """One run of one op. Its operands and results are slots."""

    index: int
    op: Op
    function: str
    operands: tuple[int, ...]
    results: tuple[int, ...]
    releases: tuple[int, ...] = ()
    """Slots that go out of scope after this step, because a function ends."""
    stale: Stale | None = None
    tracing: Tracing = Tracing.OUTSIDE


@dataclass(frozen=True, slots=True)
class Entry:
    """One run of a public function. It shares no slot with another."""

    function: Function
    steps: range
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True)
class Schedule:
    """Every step of a program in execution order, and what is known of each slot."""

    steps: tuple[Step, ...]
    types: tuple[Type, ...]
    """By slot."""
    producers: tuple[int, ...]
    """For each slot, the step that makes it."""
    retained: dict[int, int]
    """Cached constants and trace slots, each with the step from which `deallocate` leaves it alone."""
    entries: tuple[Entry, ...]
    traced: bool = False
    spared: frozenset[int] = frozenset()
    """Steps that deallocate the result of a trace's warm-up, whose slot also stands for the captured result."""

    def tensor(self, slot: int) -> TensorType:
        type = self.types[slot]
        if not isinstance(type, TensorType):
            raise TypeError(f"expected a tensor, not {type.text}")
        return type

    def producer(self, slot: int) -> Step:
        return self.steps[self.producers[slot]]

    def entry_of(self, step: int) -> Entry:
        """The run that a step is part of. A resident's step comes before them all, and goes with the first."""
        return next(entry for entry in self.entries if step < entry.steps.stop)

    def value(self, slot: int) -> Value:
        """What the program calls it where it is made."""
        producer = self.producer(slot)
        return producer.op.results[producer.results.index(slot)]

    def is_retained(self, slot: int, step: int) -> bool:
        return step in self.spared or self.retained.get(slot, len(self.steps)) <= step

    @cached_property
    def users(self) -> tuple[list[int], ...]:
        """For each slot, the steps that take it, `deallocate` included, in order."""
        users: tuple[list[int], ...] = tuple([] for _ in self.types)
        for step in self.steps:
            for slot in dict.fromkeys(step.operands):
                users[slot].append(step.index)
        return users
