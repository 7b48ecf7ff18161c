"""From a graph's first run to its report."""

from __future__ import annotations

from dataclasses import replace

from ..device.builds import current_build
from ..device.wheel import ttnn_version
from ..model.report import Report, Verdict
from ..model.schedule import ARGUMENT, RETURN
from .analyses.base import report_fields
from .evaluation import Evaluation, Evaluator
from .freed_inputs import freed_input_notes
from .problems import find_problems, verdict_of
from .repair.repairer import Repairer
from .repair.state import State


def conclude(name: str, evaluation: Evaluation, evaluator: Evaluator) -> Report:
    """Has the failures explained, tries fixes, and shrinks reproducers."""
    options = evaluator.options
    graph = evaluation.graph
    problems = find_problems(evaluation, options)

    repairer = Repairer(evaluator, State(evaluation, problems))
    repair = None
    if options.fix:
        repair = repairer.repair()
    else:
        repairer.advise()
    findings = repairer.findings()

    verdict = verdict_of(problems)
    notes_on_reading = graph.module.notes if graph.module else ()
    notes = (*notes_on_reading, *evaluation.notes)
    if verdict is not Verdict.FAIL:
        notes += tuple(freed_input_notes(evaluator, evaluation))

    build = current_build()
    report = Report(
        file=name,
        verdict=verdict,
        findings=tuple(findings),
        notes=notes,
        board=evaluation.target.board,
        device=str(options.device),
        ttnn_version=ttnn_version(),
        ttnn_build=str(build.package) if build.is_foreign else None,
        op_count=sum(step.op.name not in (ARGUMENT, RETURN) for step in graph.schedule.steps),
        repair=repair,
        **report_fields(evaluation.sections),
    )
    if options.list_steps or evaluation.sections:
        report = replace(report, steps=graph.rows())
    if options.repro:
        from .repair.reproduce import find_reproducers

        report = replace(report, reproducers=tuple(find_reproducers(evaluator, evaluation, problems)))
    return report
