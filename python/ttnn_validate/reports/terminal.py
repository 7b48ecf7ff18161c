"""Compiler-style diagnostics."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from types import MappingProxyType
from typing import TextIO

from ..model.failure import Kind, Severity
from ..model.report import Finding, Repair, Report, Verdict
from ..model.text import printable, shortened
from ..model.wording import counted
from .accuracy import print_accuracy
from .diagnostics import details, headline, problem_position

_IR_WIDTH = 110
_LISTED_CHANGES = 40
_BOLD, _DIM, _RED, _GREEN, _YELLOW, _CYAN = "1", "2", "1;31", "1;32", "1;33", "1;36"
_COLOURS = MappingProxyType(
    {
        "error": _RED,
        "warning": _YELLOW,
        "note": _CYAN,
        "help": _GREEN,
        "pass": _GREEN,
        "fail": _RED,
        "incomplete": _YELLOW,
        "invalid": _RED,
    }
)


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def line(self, *pieces: str | tuple[str, str]) -> None:
        """Each piece is text, or text and its style. None of it can break out of the line."""
        styled = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
        line = "".join(
            f"\x1b[{style}m{printable(text)}\x1b[0m" if style and self._coloured else printable(text)
            for text, style in styled
        )
        encoding = self._stream.encoding or "utf-8"
        self._stream.write(line.encode(encoding, "backslashreplace").decode(encoding) + "\n")
        self._stream.flush()

    def message(self, where: str, label: str, text: str) -> None:
        self.line((f"{where}: ", _BOLD), _labelled(label), text)

    def table(self, heading: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
        """Numbers go to the right."""
        cells = [
            [f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row] for row in (heading, *rows)
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        aligns = [str.rjust if isinstance(cell, int) else str.ljust for cell in (rows[0] if rows else heading)]
        for number, row in enumerate(cells):
            text = "  ".join(align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True))
            self.line("  ", (text.rstrip(), "" if number else _BOLD))

    def report(self, report: Report) -> None:
        for finding in report.findings:
            self.finding(report.file, finding)
        if report.accuracy:
            print_accuracy(self, report.file, report.accuracy)
        for note in report.notes:
            self.message(report.file, "note", note)
        if report.error:
            self.message(problem_position(report.file, report.error), "error", report.error.message)
        else:
            self.line((f"{report.file}: ", _BOLD), (report.verdict, _COLOURS[report.verdict]), f" ({tally(report)})")

    def finding(self, file: str, finding: Finding) -> None:
        self.message(str(finding.source or f"{file}:{finding.line}"), finding.severity, headline(finding))
        self.under(file, finding.line, finding.ir, list(details(finding)))

    def under(self, file: str, line: int, ir: str, lines: Sequence[tuple[str, str]]) -> None:
        """What follows a headline: the op's text, then labelled lines."""
        if ir:
            self.line(("  " + f"{os.path.basename(file)}:{line}   {shortened(ir, _IR_WIDTH)}", _DIM))
        for label, text in lines:
            self.line("  ", _labelled(label) if label else "", text)

    def repair(self, file: str, output: str, repair: Repair) -> None:
        state = {Verdict.PASS: "validates", Verdict.FAIL: "still fails"}.get(repair.verdict, "is not fully checked")
        changes = counted(len(repair.changes), "change")
        self.line((f"{output}: ", _BOLD), f"written with {changes}; it ", (state, _COLOURS[repair.verdict]))
        lossy = [change for change in repair.changes if change.lowers_precision]
        shown = list(dict.fromkeys([*repair.changes[:_LISTED_CHANGES], *lossy]))
        for change in shown:
            caution = (" (this lowers precision)", _YELLOW) if change.lowers_precision else ""
            self.line(f"  {os.path.basename(file)}:{change.place.line}: {change.summary}", caution)
        if len(repair.changes) > _LISTED_CHANGES:
            self.line("  ... the JSON report lists every change")
        for finding in repair.remaining:
            self.line("  ", ("left: ", _RED), f"line {finding.line}: {headline(finding)}")
        if repair.budget_spent:
            self.line("  ", _labelled("note"), "the budget of trial runs is spent; --fix-budget raises it")

    def batch(self, reports: Sequence[Report]) -> None:
        places, graphs = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for report in reports:
            failures = [(place.op, str(kind)) for place, kind in report.failures.items()]
            places.update(failures)
            graphs.update(set(failures))
        self.line()
        if places:
            ranked = sorted(places, key=lambda key: (-graphs[key], -places[key], key))
            self.table(("op", "kind", "graphs", "places"), [(*key, graphs[key], places[key]) for key in ranked])
        verdicts = Counter(report.verdict for report in reports)
        shares = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
        self.line((f"{counted(len(reports), 'graph')}: {shares}", _BOLD))


def _labelled(label: str) -> tuple[str, str]:
    return f"{label}: ", _COLOURS.get(label, _BOLD)


def tally(report: Report) -> str:
    unchecked = sum(len(finding.places) for finding in report.findings if finding.kind is Kind.UNCHECKED)
    severities = Counter(finding.severity for finding in report.findings if finding.kind is not Kind.UNCHECKED)
    parts = [counted(severities[severity], severity) for severity in Severity if severities[severity]]
    parts += [f"{counted(unchecked, 'op')} not checked"] if unchecked else []
    where = f"a mock {report.board}" if report.device == "mock" else f"the {report.device} device"
    values = "" if report.accuracy else ", values not checked"
    return "; ".join([*([", ".join(parts)] if parts else []), f"{counted(report.op_count, 'op')} on {where}{values}"])
