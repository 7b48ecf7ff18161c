"""One failure, with all that a handler may want to know of its surroundings."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..device.target import Target
from ..model.accuracy import Accuracy
from ..model.failure import Failure
from ..model.program import Op, Program, Value
from ..model.schedule import Schedule, Step
from ..model.types import TensorType


@dataclass(frozen=True, slots=True)
class Case:
    """A failure, and the program in which it happened."""

    failure: Failure
    program: Program
    schedule: Schedule
    target: Target
    accuracy: Accuracy | None = None

    @property
    def step(self) -> Step:
        return self.schedule.steps[self.failure.step]

    @property
    def op(self) -> Op:
        return self.step.op

    @property
    def message(self) -> str:
        return self.failure.message

    @property
    def operands(self) -> dict[int, TensorType]:
        """The op's tensor operands, by position."""
        return tensors_among(self.op.operands)

    @property
    def results(self) -> dict[int, TensorType]:
        return tensors_among(self.op.results)

    def number(self, pattern: str) -> int | None:
        """The figure in TT-NN's message that the pattern's one group matches."""
        match = re.search(pattern, self.message)
        return int(match[1]) if match else None


def tensors_among(values: tuple[Value, ...]) -> dict[int, TensorType]:
    """The types of those values that are tensors, by position."""
    return {position: value.type for position, value in enumerate(values) if isinstance(value.type, TensorType)}


def all_tensors(case: Case) -> list[TensorType]:
    """The types of the failing op's tensors: its operands, and then its results."""
    return [*case.operands.values(), *case.results.values()]
