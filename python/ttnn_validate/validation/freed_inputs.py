"""Finds out whether a graph passes only because it frees its inputs, which tt-xla never lets it do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..device.boards import BOARDS
from ..model.deallocation import Effect, effect_of
from ..model.failure import Severity
from ..model.prose import Prose
from ..model.schedule import ARGUMENT, DEALLOCATE, Schedule
from ..model.types import Buffer, TensorType
from .evaluation import Evaluation, Evaluator
from .problems import find_problems

_TIGHT_SHARE = 0.5
"""Of DRAM. A graph whose tensors take less is not run again, which would cost nearly every graph a second run."""


def freed_input_notes(evaluator: Evaluator, evaluation: Evaluation) -> Iterator[str]:
    """For a graph without errors."""
    if evaluator.options.retain_inputs or not _may_be_tight(evaluation):
        return
    options = replace(evaluator.options.without_goldens(), retain_inputs=True, strict=False)
    runner = Evaluator(evaluator.runtime, options, evaluator.bugs)
    problems = find_problems(runner.evaluate(evaluation.graph, trial=True), options)
    evaluator.repeatable &= runner.repeatable
    error = next((problem for problem in problems if problem.severity is Severity.ERROR), None)
    if error:
        yield Prose(
            "it runs only if its inputs may be freed. If the caller keeps them, as tt-xla does, ",
            error.case.op.place.prose,
            f" fails: {error.diagnosis.title} [{error.kind}]. --retain-inputs checks it that way",
        )


def _may_be_tight(evaluation: Evaluation) -> bool:
    schedule = evaluation.graph.schedule
    freed_from = set(_memories_of_freed_inputs(schedule)) - {Buffer.HOST}
    if freed_from != {Buffer.DRAM}:
        return bool(freed_from)
    board = BOARDS.get(evaluation.target.board)
    capacity = board.dram_bytes if board else min(board.dram_bytes for board in BOARDS.values())
    return _dram_peak_with_inputs(schedule) > _TIGHT_SHARE * capacity


def _memories_of_freed_inputs(schedule: Schedule) -> Iterator[Buffer]:
    for step in schedule.steps:
        if step.op.name == DEALLOCATE and schedule.producer(step.operands[0]).op.name == ARGUMENT:
            type = schedule.types[step.operands[0]]
            if isinstance(type, TensorType):
                yield type.buffer


def _dram_peak_with_inputs(schedule: Schedule) -> int:
    """Of the tensors alone. Views count as copies."""
    live: dict[int, int] = {}
    sizes: dict[str, int] = {}
    total = 0
    peak = 0
    for step in schedule.steps:
        for slot in step.results:
            type = schedule.types[slot]
            if isinstance(type, TensorType) and type.buffer is Buffer.DRAM:
                if type.text not in sizes:
                    sizes[type.text] = type.size_in_bytes
                live[slot] = sizes[type.text]
                total += live[slot]
        peak = max(peak, total)
        frees = step.op.name == DEALLOCATE and effect_of(schedule, step, retain_inputs=True) is not Effect.RETAINED
        for slot in (*step.releases, *(step.operands if frees else ())):
            total -= live.pop(slot, 0)
    return peak
