"""The order in which the page shows a graph's findings, and the steps that they are at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...model.failure import Severity
from ...model.report import WHOLE_MODULE, Finding, Report, Standing
from ...model.schedule import ARGUMENT
from ...model.wording import counted, listed

_IN_SIGHT = 3


def by_importance(report: Report) -> list[Finding]:
    """Errors before warnings, and of each the new before the known. Otherwise they stay in execution order."""

    def rank(finding: Finding) -> tuple[bool, bool]:
        return finding.severity is not Severity.ERROR, finding.baseline is Standing.KNOWN

    return sorted(report.findings, key=rank)


def foremost(report: Report) -> Finding | None:
    """The finding to look at first. Against a baseline it is a new one, since those decide the verdict."""
    ordered = by_importance(report)
    new = [finding for finding in ordered if finding.baseline is Standing.NEW]
    return next(iter(new or ordered), None)


def in_sight_and_folded(report: Report) -> tuple[list[Finding], list[Finding]]:
    """The first few are in sight, and so is the foremost."""
    first = foremost(report)
    in_sight = []
    folded = []
    for position, finding in enumerate(by_importance(report)):
        if position < _IN_SIGHT or finding is first:
            in_sight.append(finding)
        else:
            folded.append(finding)
    return in_sight, folded


def folded_summary(folded: Sequence[Finding]) -> str:
    """As in "1 more error and 2 more warnings (1 new)"."""
    counts = Counter(finding.severity for finding in folded)
    words = listed(counted(counts[severity], f"more {severity}") for severity in Severity if counts[severity])
    new = sum(finding.baseline is Standing.NEW for finding in folded)
    return f"{words} ({new:,} new)" if new else words


def subject(op: str) -> str:
    """What a finding at this type of op is about, in words."""
    return {WHOLE_MODULE: "the whole graph", ARGUMENT: "an argument"}.get(op, op)


def listed_steps(report: Report, finding: Finding) -> list[int]:
    """Those of a finding's steps that the page lists. Of a file of several modules, it lists only one."""
    steps = []
    for step, place in zip(finding.steps, finding.places, strict=True):
        if 0 <= step < len(report.steps) and report.steps[step].place == place:
            steps.append(step)
    return steps
