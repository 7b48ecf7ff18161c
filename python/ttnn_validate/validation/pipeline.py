"""From a graph, or a file's bytes, to its report."""

from __future__ import annotations

from dataclasses import replace

from ..device.builds import current_build
from ..device.wheel import ttnn_version
from ..ir.stages import WrongStageError
from ..model.errors import InputError
from ..model.report import InputProblem, Report, Verdict
from ..model.schedule import ARGUMENT, RETURN
from .analyses.base import report_fields
from .evaluation import Evaluator
from .file_report import file_report
from .freed_inputs import freed_input_notes
from .inputs.document import read_document
from .inputs.graph import Graph, is_binary
from .inputs.sources import enough_memory
from .problems import find_problems, verdict_of
from .repair.repairer import Repairer
from .repair.state import State


def validate_bytes(name: str, data: bytes, evaluator: Evaluator) -> Report:
    """For a binary, or for text that holds any number of modules."""
    if is_binary(data):
        return validate_graph(name, Graph.of_binary(data), evaluator)
    document = read_document(data)
    reports = [_validate_text(name, text, evaluator) for text in document.modules()]
    return file_report(document, reports, evaluator.options)


def _validate_text(name: str, text: str, evaluator: Evaluator) -> Report:
    try:
        with enough_memory():
            graph = Graph.of_text(text)
        return validate_graph(name, graph, evaluator)
    except WrongStageError as error:
        return Report(name, Verdict.INVALID, error=InputProblem(str(error), dialect=error.dialect))
    except InputError as error:
        return Report.invalid(name, error)


def validate_graph(name: str, graph: Graph, evaluator: Evaluator) -> Report:
    """Runs the graph, has its failures explained, tries fixes, and shrinks reproducers."""
    options = evaluator.options
    notes_on_reading = graph.module.notes if graph.module else ()
    evaluation = evaluator.evaluate(graph)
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
