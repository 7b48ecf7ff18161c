"""What the page says of several graphs together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...model.accuracy import OutputScore
from ...model.comparison import Comparison
from ...model.report import Finding, Report, Standing, Verdict
from ...model.types import Buffer
from ...model.wording import counted
from . import figures
from .findings import by_importance, foremost
from .peaks import Tile, peak_tiles

_WORST_FIRST = (Verdict.INVALID, Verdict.FAIL, Verdict.INCOMPLETE, Verdict.PASS)


@dataclass(frozen=True, slots=True, kw_only=True)
class GraphRow:
    """One graph in the table of graphs."""

    number: int
    """Its position among the reports, by which a link names it."""
    report: Report
    name: str
    """Its file, without the folder that all graphs share."""
    rank: int
    """That of its verdict. The worst has 0."""
    cause: Finding | None
    causes: tuple[str, ...]
    """The `key` of each `CauseRow` that counts it."""
    peaks: dict[Buffer, Tile]
    worst_output: OutputScore | None
    new_findings: tuple[Finding, ...]
    is_new: bool
    """The baseline lacks the graph, or something that is wrong with it."""
    changes: str
    """How it differs from the old compile, in words."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CauseRow:
    """The failures of one kind at one type of op."""

    key: str
    kind: str
    op: str
    graphs: int
    places: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """The totals of a run, and a row for each graph."""

    folder: str
    """The one that all graphs share. May be empty."""
    verdicts: dict[Verdict, int]
    """The worst first, and only those that occur."""
    op_count: int
    causes: list[CauseRow]
    """Those that the most graphs have come first."""
    rows: list[GraphRow]
    """The worst first. Against a baseline, what is new counts before what is known."""


def overview_of(reports: Sequence[Report]) -> Overview:
    folder = _shared_folder([report.file for report in reports])
    rows = [_graph_row(number, report, folder) for number, report in enumerate(reports)]
    rows.sort(key=lambda row: (_WORST_FIRST.index(row.report.deciding_verdict), row.rank))
    counts = Counter(report.verdict for report in reports)
    return Overview(
        folder=folder,
        verdicts={verdict: counts[verdict] for verdict in _WORST_FIRST if counts[verdict]},
        op_count=sum(report.op_count for report in reports),
        causes=_cause_rows(reports),
        rows=rows,
    )


def _shared_folder(files: list[str]) -> str:
    """With its last slash. The paths are taken as they were typed, and may be absolute and relative together."""
    shared = ""
    for names in zip(*(file.split("/")[:-1] for file in files), strict=False):
        if len(set(names)) > 1:
            break
        shared += f"{names[0]}/"
    return shared


def _graph_row(number: int, report: Report, folder: str) -> GraphRow:
    outputs = report.accuracy.outputs if report.accuracy else ()
    new_findings = tuple(finding for finding in by_importance(report) if finding.baseline is Standing.NEW)
    since = report.baseline
    is_new = since is not None and (since.standing is Standing.NEW or since.verdict is not Verdict.PASS)
    return GraphRow(
        number=number,
        report=report,
        name=report.file.removeprefix(folder),
        rank=_WORST_FIRST.index(report.verdict),
        cause=foremost(report),
        causes=tuple(dict.fromkeys(_cause_key(kind, op) for kind, op in _failures(report))),
        peaks=peak_tiles(report),
        worst_output=max(outputs, key=lambda output: (not output.passed, output.rel_rms), default=None),
        new_findings=new_findings,
        is_new=is_new or bool(new_findings),
        changes=_changes(report, report.comparison) if report.comparison else "",
    )


def _changes(report: Report, comparison: Comparison) -> str:
    parts = []
    if comparison.old_verdict != report.verdict:
        parts.append(f"its verdict was {comparison.old_verdict}")
    if comparison.growth and comparison.outputs:
        errors = comparison.outputs[0].errors
        parts.append(f"error {figures.error(errors.old)} → {figures.error(errors.new)}")
    for peak in comparison.peaks:
        if peak.new != peak.old:
            parts.append(f"{figures.size_change(peak.old, peak.new)} {peak.buffer.name}")
    differences = len(comparison.op_counts) + len(comparison.layouts) + len(comparison.configs)
    if differences:
        parts.append(f"{counted(differences, 'difference')} in ops")
    if not parts and not comparison.matched_ops:
        return "no op could be compared"
    return "; ".join(parts) or "no change"


def _failures(report: Report) -> list[tuple[str, str]]:
    """The kind and the op type at each place that has an error or was not checked."""
    return [(str(kind), place.op) for place, kind in report.failures.items()]


def _cause_key(kind: str, op: str) -> str:
    return f"{kind}:{op}"


def _cause_rows(reports: Sequence[Report]) -> list[CauseRow]:
    places: Counter[tuple[str, str]] = Counter()
    graphs: Counter[tuple[str, str]] = Counter()
    for report in reports:
        failures = _failures(report)
        places.update(failures)
        graphs.update(set(failures))
    rows = []
    for kind, op in sorted(places, key=lambda cause: (-graphs[cause], -places[cause], cause)):
        key = _cause_key(kind, op)
        rows.append(CauseRow(key=key, kind=kind, op=op, graphs=graphs[kind, op], places=places[kind, op]))
    return rows
