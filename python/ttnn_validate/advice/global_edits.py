"""The compilers set a compute config or a weight format for all ops at once. This finds the one like a local fix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..handlers.remedies.combining import Change, in_sequence
from ..model.edits import Edit
from ..model.program import Program
from ..model.report import Fix
from ..model.schedule import Schedule
from ..model.types import DType
from .compute import changed_settings, compute_request, set_everywhere, settings_to_try
from .spelling import Request
from .widening import widen_everywhere, widened_format, widening_request


@dataclass
class Tuning:
    """What some edits do for the precision of single ops."""

    compute: dict[str, str] = field(default_factory=dict)
    """The fields of compute configs that they change."""
    weight_format: DType | None = None

    def add(self, program: Program, schedule: Schedule, edits: Sequence[Edit], arch: str) -> None:
        self.compute |= changed_settings(program, edits, arch)
        self.weight_format = self.weight_format or widened_format(schedule, edits)


def global_edits(program: Program, schedule: Schedule, tuning: Tuning, arch: str) -> Iterator[tuple[Fix, Change]]:
    """Untried changes that tune all ops at least as much, the mildest first. Each comes with its edit."""
    requests: list[Request] = []
    edits: list[Change] = []
    if tuning.weight_format:
        requests.append(widening_request(schedule, tuning.weight_format))
        edits.append(partial(widen_everywhere, schedule=schedule, wider=tuning.weight_format))
    if tuning.compute:
        for settings in settings_to_try(program, tuning.compute, arch):
            request = Request.together([*requests, compute_request(program, settings)])
            yield request.fix(), in_sequence(*edits, partial(set_everywhere, program=program, settings=settings))
    elif requests:
        yield requests[0].fix(), edits[0]
