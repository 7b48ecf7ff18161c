"""A report in words, for code that has no terminal."""

from __future__ import annotations

import io

from ..model.report import Report
from ..reports.terminal import Terminal


def describe(report: Report) -> str:
    """What the command would print of it."""
    text = io.StringIO()
    Terminal(text).report(report)
    return text.getvalue().rstrip("\n")


class CheckError(AssertionError):
    """A compiled model did not pass."""

    def __init__(self, report: Report) -> None:
        super().__init__(describe(report))
        self.report = report
