"""One report for a text file, from those of the modules in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model.report import Finding, Repair, Report, Reproducer, Verdict
from ..model.text import quoted_line
from .inputs.document import Document
from .inputs.forms.parts import Gap
from .options import Options
from .unchecked import unchecked_module


def file_report(document: Document, reports: Sequence[Report], options: Options) -> Report:
    """`reports` has one for each of the document's modules."""
    report = _of_ttnn_modules(reports)
    if document.is_wrapped:
        report = _quoting_the_document(report, document)
    report = _with_gaps(report, document.gaps, strict=options.strict)
    repair = None
    if options.fix and report.verdict is not Verdict.INVALID:
        repair = _merged_repair(document, reports)
    return replace(report, notes=(*document.notes, *report.notes), repair=repair)


def _of_ttnn_modules(reports: Sequence[Report]) -> Report:
    """A file of several modules may hold the earlier stages too. They are skipped, unless it holds nothing else."""
    ttnn = [report for report in reports if not (report.error and report.error.dialect)]
    if not ttnn:
        return _merged(reports)
    merged = _merged(ttnn)
    if len(ttnn) == len(reports):
        return merged
    skipped = f"{len(reports) - len(ttnn)} of its {len(reports)} modules are not yet TTNN, and were skipped"
    return replace(merged, notes=(*merged.notes, skipped))


def _merged(reports: Sequence[Report]) -> Report:
    """The steps and the analyses are those of the first module with the worst verdict."""
    if len(reports) == 1:
        return reports[0]
    verdict = Verdict.worst(report.verdict for report in reports)
    worst = next(report for report in reports if report.verdict is verdict)
    findings: list[Finding] = []
    reproducers: list[Reproducer] = []
    notes: list[str] = []
    for report in reports:
        reproducers += [replace(found, finding=found.finding + len(findings)) for found in report.reproducers]
        findings += report.findings
        notes += report.notes
    if worst.memory or worst.accuracy:
        notes.append(f"the figures for memory and accuracy are those of module {reports.index(worst) + 1}")
    elif worst.steps:
        notes.append(f"the ops that are listed are those of module {reports.index(worst) + 1}")
    return replace(
        worst,
        findings=tuple(findings),
        notes=(f"the file holds {len(reports)} modules, and each was checked", *dict.fromkeys(notes)),
        op_count=sum(report.op_count for report in reports),
        reproducers=tuple(reproducers),
    )


def _quoting_the_document(report: Report, document: Document) -> Report:
    """For lone ops. The user never wrote the function that was put around them, and that shares their lines."""
    lines = document.text.split("\n")
    findings = tuple(replace(finding, ir=quoted_line(lines, finding.line)) for finding in report.findings)
    return replace(report, findings=findings)


def _with_gaps(report: Report, gaps: Sequence[Gap], strict: bool) -> Report:
    """A part of the file that could not be checked keeps the file from passing."""
    if not gaps:
        return report
    verdict = Verdict.FAIL if strict else Verdict.INCOMPLETE
    findings = report.findings + tuple(_gap_finding(gap, strict) for gap in gaps)
    return replace(report, verdict=Verdict.worst([report.verdict, verdict]), findings=findings)


def _gap_finding(gap: Gap, strict: bool) -> Finding:
    return unchecked_module(
        line=gap.line,
        message=gap.cause,
        title="part of the file was not checked",
        explanation="the rest was checked; for a verdict on the rest alone, take this part out of the file",
        strict=strict,
    )


def _merged_repair(document: Document, reports: Sequence[Report]) -> Repair:
    repairs = [report.repair for report in reports if report.repair]
    texts = []
    for report, original in zip(reports, document.modules(), strict=True):
        texts.append(report.repair.text if report.repair else original)
    return Repair(
        text=document.with_modules(texts),
        verdict=Verdict.worst(repair.verdict for repair in repairs),
        changes=tuple(change for repair in repairs for change in repair.changes),
        remaining=tuple(finding for repair in repairs for finding in repair.remaining),
        budget_spent=any(repair.budget_spent for repair in repairs),
    )
