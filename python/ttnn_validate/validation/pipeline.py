"""From a graph, or a file's bytes, to its report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..device.environment import ttnn_version
from ..ir.stages import WrongStageError
from ..model.errors import InputError
from ..model.failure import Kind, Severity
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.report import Finding, InputProblem, Repair, Report, Reproducer, Verdict
from ..model.schedule import ARGUMENT, RETURN
from .evaluation import Evaluator
from .inputs.document import Document, read_document
from .inputs.forms.parts import Gap
from .inputs.graph import Graph, is_binary
from .inputs.sources import enough_memory
from .problems import find_problems, make_finding, verdict_of
from .repair.repairer import Repairer
from .repair.trials import State

_LONGEST_IR = 4000


def validate_graph(name: str, graph: Graph, evaluator: Evaluator) -> Report:
    options = evaluator.options
    read_notes = graph.module.notes if graph.module else ()
    evaluation = evaluator.evaluate(graph)
    graph, problems = evaluation.graph, find_problems(evaluation, options)
    repairer = Repairer(evaluator, State(evaluation, problems))
    repair = repairer.repair() if options.fix else None
    if not options.fix:
        repairer.advise()
    report = Report(
        name,
        verdict_of(problems),
        tuple(make_finding(p, graph.lines, repairer.fixes(p, rank)) for rank, p in enumerate(problems)),
        (*read_notes, *evaluation.notes),
        board=evaluation.target.board,
        device=str(options.device),
        ttnn_version=ttnn_version(),
        op_count=sum(step.op.name not in (ARGUMENT, RETURN) for step in graph.schedule.steps),
        accuracy=evaluation.accuracy,
        memory=evaluation.outcome.memory,
        repair=repair,
    )
    if options.repro:
        from .repair.reproduce import find_reproducers

        report = replace(report, reproducers=tuple(find_reproducers(evaluator, evaluation, problems)))
    return report


def validate_bytes(name: str, data: bytes, evaluator: Evaluator) -> Report:
    if is_binary(data):
        return validate_graph(name, Graph.of_binary(data), evaluator)
    document = read_document(data)
    reports = [_validate_text(name, text, evaluator) for text in document.modules()]
    # A file of several modules may hold the earlier stages too.
    usable = [report for report in reports if not (report.error and report.error.dialect)] or reports
    merged = _merged(usable) if len(usable) > 1 else usable[0]
    if len(usable) < len(reports):
        skipped = f"{len(reports) - len(usable)} of its {len(reports)} modules are not yet TTNN, and were skipped"
        merged = replace(merged, notes=(*merged.notes, skipped))
    merged = _as_in_document(merged, document, strict=evaluator.options.strict)
    repaired = evaluator.options.fix and merged.verdict is not Verdict.INVALID
    return replace(merged, repair=_merged_repair(document, reports) if repaired else None)


def _as_in_document(report: Report, document: Document, strict: bool) -> Report:
    """Adds what the file's form assumes, skips or leaves unchecked."""
    findings = report.findings
    if document.is_wrapped:
        # The user never wrote the function that shares the op's line.
        lines = document.text.split("\n")
        findings = tuple(
            replace(finding, ir="".join(lines[finding.line - 1 : finding.line]).strip()[:_LONGEST_IR])
            for finding in findings
        )
    severity = Severity.ERROR if strict else Severity.WARNING
    findings += tuple(_gap_finding(gap, severity) for gap in document.gaps)
    verdict = report.verdict
    if document.gaps:
        verdict = Verdict.worst([verdict, Verdict.FAIL if strict else Verdict.INCOMPLETE])
    return replace(report, verdict=verdict, findings=findings, notes=(*document.notes, *report.notes))


def _gap_finding(gap: Gap, severity: Severity) -> Finding:
    place = Place("builtin.module", UNKNOWN_LOCATION.name, UNKNOWN_LOCATION.text, gap.line)
    return Finding(
        severity=severity,
        kind=Kind.UNCHECKED,
        op=place.op,
        loc=place.loc,
        location=place.location,
        line=gap.line,
        message=gap.cause,
        title="part of the file was not checked",
        explanation="the rest was checked; for a verdict on the rest alone, take this part out of the file",
        places=(place,),
        # It has no place in the order of execution.
        steps=(-1,),
    )


def _validate_text(name: str, text: str, evaluator: Evaluator) -> Report:
    try:
        with enough_memory():
            graph = Graph.of_text(text)
        return validate_graph(name, graph, evaluator)
    except WrongStageError as error:
        return Report(name, Verdict.INVALID, error=InputProblem(str(error), dialect=error.dialect))
    except InputError as error:
        return Report.invalid(name, error)


def _merged(reports: Sequence[Report]) -> Report:
    """One report for a file of several modules. Memory and accuracy are those of the first with the worst verdict."""
    verdict = Verdict.worst(report.verdict for report in reports)
    worst = next(report for report in reports if report.verdict is verdict)
    findings, reproducers = list[Finding](), list[Reproducer]()
    for report in reports:
        reproducers += [replace(found, finding=found.finding + len(findings)) for found in report.reproducers]
        findings += report.findings
    notes = [note for report in reports for note in report.notes]
    if worst.memory or worst.accuracy:
        notes.append(f"the figures for memory and accuracy are those of module {reports.index(worst) + 1}")
    return replace(
        worst,
        findings=tuple(findings),
        notes=(f"the file holds {len(reports)} modules, and each was checked", *dict.fromkeys(notes)),
        op_count=sum(report.op_count for report in reports),
        reproducers=tuple(reproducers),
    )


def _merged_repair(document: Document, reports: Sequence[Report]) -> Repair:
    repairs = [report.repair for report in reports if report.repair]
    pairs = zip(reports, document.modules(), strict=True)
    return Repair(
        document.with_modules([report.repair.text if report.repair else text for report, text in pairs]),
        Verdict.worst(repair.verdict for repair in repairs),
        tuple(change for repair in repairs for change in repair.changes),
        tuple(finding for repair in repairs for finding in repair.remaining),
        any(repair.budget_spent for repair in repairs),
    )
