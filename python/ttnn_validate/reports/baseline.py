"""What is new, known and gone since the baseline, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..history.baseline import Baseline
from ..model.report import Finding, Report, Standing, Verdict
from .diagnostics import headline
from .terminal import Terminal
from .writer import BOLD, COLOURS

GONE = "gone"
_STATES = (str(Standing.NEW), str(Standing.KNOWN), GONE)


def counts(reports: Sequence[Report], gone: Baseline) -> dict[str, dict[str, int]]:
    """Of findings and of graphs, how many are in each state. The findings of a graph that is gone are not counted."""
    findings = Counter(str(finding.baseline) for report in reports for finding in report.findings)
    findings[GONE] = sum(len(gone_findings(report)) for report in reports)
    graphs = Counter(str(report.baseline.standing) for report in reports if report.baseline)
    graphs[GONE] = len(gone.reports)
    return {
        "findings": {state: findings[state] for state in _STATES},
        "graphs": {state: graphs[state] for state in _STATES},
    }


def summary(reports: Sequence[Report], gone: Baseline) -> str:
    """As in "findings: 1 new, 4 known, 0 gone; graphs: 0 new, 9 known, 1 gone"."""
    parts = []
    for what, by_state in counts(reports, gone).items():
        parts.append(f"{what}: " + ", ".join(f"{count:,} {state}" for state, count in by_state.items()))
    return "; ".join(parts)


def gone_findings(report: Report) -> tuple[Finding, ...]:
    return report.baseline.gone if report.baseline else ()


def standing(report: Report) -> str:
    """A graph's own, as a sentence."""
    since = report.baseline
    if since is None or since.standing is Standing.NEW:
        return "the baseline does not have this graph"
    return f"the baseline has it as {since.old_file}, with the verdict {since.old_verdict}"


def print_since(terminal: Terminal, reports: Sequence[Report], gone: Baseline) -> None:
    """A line for each thing that is gone or known, and last, in full, what is new."""
    terminal.line()
    for report in gone.reports:
        terminal.message(report.file, GONE, f"this graph; its verdict was {report.verdict}")
    for report in reports:
        for finding in gone_findings(report):
            terminal.message(report.file, GONE, headline(finding))
        for finding in report.findings:
            if finding.baseline is Standing.KNOWN:
                terminal.message(f"{report.file}:{finding.line}", Standing.KNOWN, headline(finding))
        if report.error and report.deciding_verdict is not Verdict.INVALID:
            terminal.message(report.file, Standing.KNOWN, report.error.message)
    for report in reports:
        _print_new(terminal, report)
    verdict = Verdict.worst(report.deciding_verdict for report in reports)
    terminal.line((f"since {gone.file}: ", BOLD), (verdict, COLOURS[verdict]), f" ({summary(reports, gone)})")


def _print_new(terminal: Terminal, report: Report) -> None:
    findings = [finding for finding in report.findings if finding.baseline is Standing.NEW]
    is_invalid = report.deciding_verdict is Verdict.INVALID
    if findings or is_invalid or (report.baseline and report.baseline.standing is Standing.NEW):
        terminal.message(report.file, Standing.NEW, standing(report))
    if report.error and is_invalid:
        terminal.line("  ", report.error.message)
    for finding in findings:
        terminal.finding(report.file, finding)
