"""Adds the memory of every op to an evaluation."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...model.schedule import ARGUMENT
from ...model.types import TensorType
from ...model.wording import described
from ...runtime.dispatch import Runtime
from ...runtime.protocol import RunOptions

if TYPE_CHECKING:
    from ...model.schedule import Step
    from ..evaluation import Evaluation, Progress
    from ..options import Options

_LONGEST_IR = 4000


def measuring(options: Options) -> RunOptions:
    return RunOptions(options.retain_inputs, options.op_timeout, functions=options.functions, memory=True)


def with_memory(evaluation: Evaluation, runtime: Runtime, options: Options, progress: Progress | None) -> Evaluation:
    """The graph is run once more, so that measuring it cannot change its verdict."""
    graph = evaluation.graph
    on_step = (lambda step: progress(step, len(graph.schedule.steps))) if progress else None
    outcome = runtime.submit(
        graph.binary, evaluation.target, measuring(options), on_step, step_count=len(graph.schedule.steps)
    )
    for bug in outcome.bugs:
        evaluation.bugs.add(bug)
    if outcome.memory is None:
        return replace(evaluation, notes=(*evaluation.notes, "memory was not measured, because TT-NN kept crashing"))
    pairs = zip(outcome.memory.ops, graph.schedule.steps, strict=True)
    ops = tuple(replace(op, ir=step_text(step, graph.lines)) for op, step in pairs)
    profile = replace(outcome.memory, ops=ops)
    return replace(evaluation, outcome=replace(evaluation.outcome, memory=profile))


def step_text(step: Step, lines: list[str]) -> str:
    op = step.op
    if op.name == ARGUMENT:
        # Its line is the whole signature, which would be repeated for every argument.
        type = op.results[0].type
        return described(type) if isinstance(type, TensorType) else type.text
    return lines[op.line - 1].strip()[:_LONGEST_IR] if 0 < op.line <= len(lines) else ""
