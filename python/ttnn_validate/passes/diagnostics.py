"""A report as compiler diagnostics: one for each op that has a finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..ir.locations import parse_location
from ..model.failure import Severity
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.report import Change, Finding, InputProblem, Repair, Report, Verdict
from ..model.wording import counted
from ..reports.diagnostics import details, headline

ERROR, WARNING, REMARK, NOTE = "error", "warning", "remark", "note"
_LISTED_REMAINING = 8


@dataclass(frozen=True, slots=True)
class Diagnostic:
    severity: str
    message: str
    line: int | None = None
    """In the module's text. None for the module as a whole."""
    column: int | None = None
    location: str = UNKNOWN_LOCATION.text
    details: tuple[tuple[str, str], ...] = ()
    """Each with its label: `note`, `help`, `TT-NN`, or none."""


@dataclass(frozen=True, slots=True)
class PassResult:
    """Of running passes on one module."""

    verdict: Verdict
    diagnostics: tuple[Diagnostic, ...] = ()
    text: str = ""
    """The module after them."""

    @property
    def failed(self) -> bool:
        return self.verdict in (Verdict.FAIL, Verdict.INVALID)

    @staticmethod
    def invalid(problem: InputProblem) -> PassResult:
        return PassResult(Verdict.INVALID, (Diagnostic(ERROR, problem.message, problem.line, problem.column),))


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
    unfolded = (pair for finding in findings for pair in zip(finding.steps, _unfolded(finding), strict=True))
    return (diagnostic for _, diagnostic in sorted(unfolded, key=lambda pair: pair[0]))


def _unfolded(finding: Finding) -> Iterator[Diagnostic]:
    """Figures and fixes were found for the first place, and so stand only there."""
    yield _at(finding.place, finding.severity, headline(finding), _details(finding))
    for place in finding.places[1:]:
        message = headline(replace(finding, op=place.op, loc=place.loc, source=parse_location(place.location).source))
        yield _at(place, finding.severity, message, ((NOTE, f"reported in full at {finding.place}"),))


def _details(finding: Finding) -> tuple[tuple[str, str], ...]:
    lines = details(replace(finding, places=finding.places[:1]))
    return tuple((label, text.replace("--fix ", "fix=true ") if label == "help" else text) for label, text in lines)


def _at(place: Place, severity: str, message: str, lines: tuple[tuple[str, str], ...] = ()) -> Diagnostic:
    return Diagnostic(str(severity), message, place.line, None, place.location, tuple(x for x in lines if x[1]))


def _repaired(report: Report, repair: Repair) -> Iterator[Diagnostic]:
    yield from map(_change, repair.changes)
    warnings = [finding for finding in report.findings if finding.severity is Severity.WARNING]
    yield from _in_execution_order(warnings)
    known = {(finding.kind, finding.op) for finding in warnings}
    # These count lines in the repaired text, which the user has not seen.
    for finding in (finding for finding in repair.remaining if (finding.kind, finding.op) not in known):
        yield Diagnostic(WARNING, f"once repaired, {headline(finding)}", details=(("", finding.message),))


def _change(change: Change) -> Diagnostic:
    severity, caution = (WARNING, "; this lowers precision") if change.lowers_precision else (REMARK, "")
    return _at(change.place, severity, f"repaired '{change.place.op}': {change.summary}{caution} [{change.kind}]")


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
