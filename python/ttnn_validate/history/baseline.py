"""Reads an earlier JSON report, and marks what is new since."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from ..model.compiles import DIALECTS, compiles_of, stage_files
from ..model.errors import InputError
from ..model.failure import Kind
from ..model.report import INTERRUPTED, JSON_FORMAT, Finding, InputProblem, Report, SinceBaseline, Standing, Verdict
from .findings import with_standings
from .graphs import pair_graphs
from .names import stable_message

_NEED_VALUES = frozenset({Kind.GOLDEN_MISMATCH, Kind.KERNEL_BUILD})


@dataclass(frozen=True, slots=True)
class _Result:
    """What is read of an earlier result."""

    file: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    op_count: int = 0
    error: InputProblem | None = None


@dataclass(frozen=True, slots=True)
class Baseline:
    """An earlier run."""

    file: str
    reports: Sequence[Report]


def read_baseline(file: str, data: bytes) -> Baseline:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: the baseline is not JSON: {error}") from None
    if not isinstance(document, dict) or "format" not in document or "results" not in document:
        raise InputError(f"{file}: the baseline is not a report that --json wrote")
    if document["format"] != JSON_FORMAT:
        raise InputError(
            f"{file}: the baseline has format {document['format']!r}, and this release reads {JSON_FORMAT}"
        )
    try:
        results = msgspec.convert(document["results"], list[_Result])
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: the baseline is damaged, or from a later release: {error}") from None
    reports = [
        Report(each.file, each.verdict, each.findings, op_count=each.op_count, error=each.error) for each in results
    ]
    return Baseline(file, reports)


def against(baseline: Baseline, reports: Sequence[Report]) -> tuple[list[Report], Baseline]:
    """The reports with their standings, and the baseline with only those of its graphs that are gone."""
    old = baseline.reports
    # An export may have been checked file by file then, and is checked graph by graph now.
    if len(_each_graph_once(reports)) == len(reports):
        old = _each_graph_once(old)
    pairs = pair_graphs(old, reports)
    marked = []
    for position, report in enumerate(reports):
        marked.append(_since(old[pairs[position]], report) if position in pairs else _new(report))
    paired = set(pairs.values())
    return marked, replace(baseline, reports=[report for position, report in enumerate(old) if position not in paired])


def _each_graph_once(reports: Sequence[Report]) -> list[Report]:
    files = [file for file in stage_files(report.file for report in reports) if DIALECTS[file.stage] == "TTNN"]
    copies = {file.path for compile in compiles_of(files) for file in compile.files[1:]}
    return [report for report in reports if report.file not in copies]


def _new(report: Report) -> Report:
    findings = tuple(replace(finding, baseline=Standing.NEW) for finding in report.findings)
    return replace(report, findings=findings, baseline=SinceBaseline(Standing.NEW, report.verdict))


def _since(old: Report, report: Report) -> Report:
    findings, missing = with_standings(old.findings, report.findings)
    verdicts = [finding.verdict for finding in findings if finding.baseline is Standing.NEW]
    if report.error and not _is_known(report.error, old.error):
        verdicts.append(Verdict.INVALID)
    gone = tuple(finding for finding in missing if _was_looked_for(finding, report))
    since = SinceBaseline(Standing.KNOWN, Verdict.worst(verdicts), old.file, old.verdict, gone)
    return replace(report, findings=tuple(findings), baseline=since)


def _is_known(error: InputProblem, old: InputProblem | None) -> bool:
    """Only an error at a line is the graph's own. A fault of the machine or of this tool always counts."""
    if old is None or error.line is None:
        return False
    return stable_message(error.message) == stable_message(old.message)


def _was_looked_for(finding: Finding, report: Report) -> bool:
    if report.device is None or report.error or finding.message == INTERRUPTED:
        return False
    return finding.kind not in _NEED_VALUES or report.accuracy is not None
