"""A graph's steps as the rows of a report."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.schedule import ARGUMENT, Step
from ..model.steps import StepRow
from ..model.text import quoted_line
from ..model.types import TensorType
from ..model.wording import described


def step_rows(steps: Sequence[Step], lines: Sequence[str]) -> tuple[StepRow, ...]:
    return tuple(_row(step, lines) for step in steps)


def _row(step: Step, lines: Sequence[str]) -> StepRow:
    return StepRow(
        step=step.index,
        place=step.op.place,
        function=step.function,
        source=step.op.location.source,
        ir=step_text(step, lines),
    )


def step_text(step: Step, lines: Sequence[str]) -> str:
    """What a report shows as a step's IR. `lines` are those of the module."""
    op = step.op
    if op.name != ARGUMENT:
        return quoted_line(lines, op.line)
    # Its line is the whole signature, which would be repeated for every argument.
    type = op.results[0].type
    return described(type) if isinstance(type, TensorType) else type.text
