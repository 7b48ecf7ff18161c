"""A report in words, for code that has no terminal."""

from __future__ import annotations

import io

from ..model.report import Report
from ..reports.memory import print_memory
from ..reports.terminal import Terminal


def describe(report: Report) -> str:
    """What the command would print of it."""
    text = io.StringIO()
    terminal = Terminal(text)
    terminal.report(report)
    print_memory(terminal, report)
    if report.repair:
        terminal.repair(report.file, "report.repair.text", report.repair)
    return text.getvalue().rstrip("\n")


class CheckError(AssertionError):
    """A compiled model did not pass."""

    def __init__(self, report: Report) -> None:
        super().__init__(describe(report))
        self.report = report
