"""A report as compiler diagnostics: one for each op that has a finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..ir.locations import parse_location
from ..model.failure import Severity
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.prose import Prose
from ..model.report import Change, Finding, InputProblem, Repair, Report, Verdict
from ..model.wording import counted
from ..reports.diagnostics import change_in_words, details, headline, option_lines

ERROR = "error"
WARNING = "warning"
REMARK = "remark"
NOTE = "note"

_LISTED_REMAINING = 8


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One message of the pass, as a compiler would print it."""

    severity: str
    message: str
    line: int | None = None
    """In the module's text. None for the module as a whole."""
    column: int | None = None
    location: str = UNKNOWN_LOCATION.text
    details: tuple[tuple[str, str], ...] = ()
    """Each with its label: `note`, `help`, `TT-NN`, a compiler's name, or none."""


@dataclass(frozen=True, slots=True)
class PassResult:
    """What came of running passes on one module."""

    verdict: Verdict
    diagnostics: tuple[Diagnostic, ...] = ()
    text: str = ""
    """The module after them."""

    @property
    def failed(self) -> bool:
        return self.verdict in (Verdict.FAIL, Verdict.INVALID)

    @staticmethod
    def invalid(problem: InputProblem) -> PassResult:
        diagnostic = Diagnostic(ERROR, problem.message, line=problem.line, column=problem.column)
        return PassResult(Verdict.INVALID, (diagnostic,))


def diagnose(report: Report) -> Iterator[Diagnostic]:
    if report.error:
        yield from PassResult.invalid(report.error).diagnostics
    elif report.repair and report.repair.verdict is not Verdict.FAIL:
        yield from _repaired(report, report.repair)
    else:
        yield from _in_execution_order(report.findings)
        if report.repair:
            yield _not_repaired(report.repair)
    yield from (Diagnostic(REMARK, note) for note in report.notes)


def _in_execution_order(findings: Iterable[Finding]) -> Iterator[Diagnostic]:
    with_steps: list[tuple[int, Diagnostic]] = []
    for finding in findings:
        with_steps += zip(finding.steps, _one_for_each_place(finding), strict=True)
    for _, diagnostic in sorted(with_steps, key=lambda pair: pair[0]):
        yield diagnostic


def _one_for_each_place(finding: Finding) -> Iterator[Diagnostic]:
    """A diagnostic for each op that has the finding. Figures and fixes were found for the first, and stand there."""
    first_only = replace(finding, places=finding.places[:1])
    in_full = details(first_only, fix_switch="fix=true")
    yield _at(finding.place, finding.severity, headline(finding), lines=in_full)
    for place in finding.places[1:]:
        there = replace(finding, op=place.op, loc=place.loc, source=parse_location(place.location).source)
        pointer = Prose("reported in full at ", finding.place.prose)
        yield _at(place, finding.severity, headline(there), lines=[(NOTE, pointer)])


def _at(place: Place, severity: str, message: str, lines: Iterable[tuple[str, str]] = ()) -> Diagnostic:
    return Diagnostic(
        severity=str(severity),
        message=message,
        line=place.line,
        location=place.location,
        details=tuple((label, text) for label, text in lines if text),
    )


def _repaired(report: Report, repair: Repair) -> Iterator[Diagnostic]:
    yield from map(_change, repair.changes)
    warnings = [finding for finding in report.findings if finding.severity is Severity.WARNING]
    yield from _in_execution_order(warnings)
    known = {(finding.kind, finding.op) for finding in warnings}
    for finding in repair.remaining:
        if (finding.kind, finding.op) not in known:
            # It gets no line, since its line counts in the repaired text, which the user has not seen.
            yield Diagnostic(WARNING, f"once repaired, {headline(finding)}", details=(("", finding.message),))


def _change(change: Change) -> Diagnostic:
    message = Prose(f"repaired '{change.place.op}': ", change_in_words(change))
    lines = option_lines(change.options)
    if change.lowers_precision:
        return _at(change.place, WARNING, Prose(message, f"; this lowers precision [{change.kind}]"), lines)
    return _at(change.place, REMARK, Prose(message, f" [{change.kind}]"), lines)


def _not_repaired(repair: Repair) -> Diagnostic:
    errors = [finding for finding in repair.remaining if finding.severity is Severity.ERROR]
    lines = [(NOTE, f"left: {headline(finding)}") for finding in errors[:_LISTED_REMAINING]]
    if repair.budget_spent:
        lines.append((NOTE, "the budget of trial runs is spent; fix-budget=N raises it"))
    if repair.changes:
        found = counted(len(repair.changes), "verified change")
        lines.append(("help", f"ttnn-validate --fix OUT.mlir writes the module with the {found}"))
    message = f"fix=true would leave {counted(len(errors), 'error')}, so the module is not changed"
    return Diagnostic(REMARK, message, details=tuple(lines))
