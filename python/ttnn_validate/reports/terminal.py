"""Reports as compiler-style diagnostics."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from types import MappingProxyType

from ..model.failure import Kind, Severity
from ..model.report import Finding, Repair, Report, Verdict
from ..model.text import shortened
from ..model.wording import counted
from .accuracy import print_accuracy
from .diagnostics import change_in_words, details, headline, problem_position
from .formats import print_formats
from .writer import BOLD, COLOURS, DIM, RED, YELLOW, Writer, labelled

_IR_WIDTH = 110
_LISTED_CHANGES = 40
_AFTER_REPAIR = MappingProxyType({Verdict.PASS: "validates", Verdict.FAIL: "still fails"})


class Terminal(Writer):
    """Writes reports, and their parts, to one stream."""

    def report(self, report: Report) -> None:
        for finding in report.findings:
            self.finding(report.file, finding)
        self.outcome(report)

    def outcome(self, report: Report) -> None:
        """All of a report but its findings."""
        if report.accuracy:
            print_accuracy(self, report.file, report.accuracy)
        if report.formats:
            print_formats(self, report.file, report.formats)
        for table in report.tables:
            self.message(report.file, table.name, table.summary)
        for note in report.notes:
            self.message(report.file, "note", note)
        if report.error:
            self.message(problem_position(report.file, report.error), "error", report.error.message)
        else:
            self.line((f"{report.file}: ", BOLD), (report.verdict, COLOURS[report.verdict]), f" ({tally(report)})")

    def finding(self, file: str, finding: Finding) -> None:
        where = str(finding.source or f"{file}:{finding.line}")
        self.message(where, finding.severity, headline(finding))
        self.under(file, finding.line, ir=finding.ir, lines=list(details(finding)))

    def under(self, file: str, line: int, *, ir: str, lines: Sequence[tuple[str, str]]) -> None:
        """What follows a headline: the op's text, then labelled lines."""
        if ir:
            self.line((f"  {os.path.basename(file)}:{line}   {shortened(ir, _IR_WIDTH)}", DIM))
        for label, text in lines:
            self.line("  ", labelled(label) if label else "", text)

    def repair(self, file: str, output: str, repair: Repair) -> None:
        """What `--fix` changed in `file`, and what is left."""
        state = _AFTER_REPAIR.get(repair.verdict, "is not fully checked")
        changes = counted(len(repair.changes), "change")
        self.line((f"{output}: ", BOLD), f"written with {changes}; it ", (state, COLOURS[repair.verdict]))
        lossy = [change for change in repair.changes if change.lowers_precision]
        for change in dict.fromkeys([*repair.changes[:_LISTED_CHANGES], *lossy]):
            caution = ("; this lowers precision", YELLOW) if change.lowers_precision else ""
            self.line(f"  {os.path.basename(file)}:{change.place.line}: {change_in_words(change)}", caution)
            for option in change.options:
                self.line("    ", labelled(option.compiler), option.text)
        if len(repair.changes) > _LISTED_CHANGES:
            self.line("  ... the JSON report lists every change")
        for finding in repair.remaining:
            self.line("  ", ("left: ", RED), f"line {finding.line}: {headline(finding)}")
        if repair.budget_spent:
            self.line("  ", labelled("note"), "the budget of trial runs is spent; --fix-budget raises it")

    def batch(self, reports: Sequence[Report]) -> None:
        """The end of a run of many graphs: their failures by op type and kind, and their verdicts."""
        places: Counter[tuple[str, str]] = Counter()
        graphs: Counter[tuple[str, str]] = Counter()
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
        self.line((f"{counted(len(reports), 'graph')}: {shares}", BOLD))


def tally(report: Report) -> str:
    """As in "1 error; 10 ops on a mock n150, values not checked"."""
    if report.device is None:
        return "nothing was run"
    device = f"a mock {report.board}" if report.device == "mock" else f"the {report.device} device"
    what_ran = f"{counted(report.op_count, 'op')} on {device}"
    if report.ttnn_build:
        what_ran += f" with ttnn {report.ttnn_version} from {report.ttnn_build}"
    if not report.accuracy:
        what_ran += ", values not checked"
    counts = _finding_counts(report)
    return f"{', '.join(counts)}; {what_ran}" if counts else what_ran


def _finding_counts(report: Report) -> list[str]:
    severities = Counter(finding.severity for finding in report.findings if finding.kind is not Kind.UNCHECKED)
    counts = [counted(severities[severity], severity) for severity in Severity if severities[severity]]
    unchecked = sum(len(finding.places) for finding in report.findings if finding.kind is Kind.UNCHECKED)
    if unchecked:
        counts.append(f"{counted(unchecked, 'op')} not checked")
    return counts
