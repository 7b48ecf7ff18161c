"""The words of a finding, shared by the terminal, the pass and other tools' formats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.failure import Kind
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.prose import Line, Prose, joined, single_spaced
from ..model.report import Finding, Fix, InputProblem
from ..model.schedule import ARGUMENT
from ..model.text import shortened
from ..model.wording import counted

_LISTED_PLACES = 8
_LONGEST_NAME = 160
# Their message is not TT-NN's.
_FOUND_BY_THE_RUNTIME = frozenset(
    {
        Kind.CRASH,
        Kind.GOLDEN_MISMATCH,
        Kind.HANG,
        Kind.HOST_OPERAND,
        Kind.MEMORY_LEAK,
        Kind.RESULT_MISMATCH,
        Kind.TRACE_UNSAFE,
        Kind.UNCHECKED,
        Kind.USE_AFTER_FREE,
    }
)


def headline(finding: Finding) -> str:
    """One line: the op, its name, what went wrong, and the kind."""
    subject = f"an argument of @{finding.function}" if finding.op == ARGUMENT else f"'{finding.op}'"
    has_a_name = finding.loc not in (UNKNOWN_LOCATION.name, str(finding.source))
    if has_a_name:
        subject += f' at "{shortened(finding.loc, _LONGEST_NAME)}"'
    return f"{subject}: {finding.title} [{finding.kind}]"


def details(finding: Finding, fix_switch: str = "--fix") -> Iterator[tuple[str, str]]:
    """The lines under the headline, each with its label: `note`, `help`, `TT-NN`, or none.

    `fix_switch` is what the reader would write to have fixes applied.
    """
    message = single_spaced(finding.message)
    if finding.kind in _FOUND_BY_THE_RUNTIME:
        yield "", message
        yield "", finding.explanation
    else:
        yield "", finding.explanation
        yield "TT-NN", message
    if finding.callers:
        callers = ", from ".join(map(str, finding.callers))
        yield "note", f"{finding.source} is called from {callers}"
    if finding.follows:
        yield "note", Prose("this may only follow from what went wrong at ", finding.follows.prose)
    else:
        for note in finding.notes:
            yield "note", note
    if others := finding.places[1:]:
        yield "note", _repeats(others)
    for fix in finding.fixes:
        yield "help", _advice(fix, fix_switch)


def finding_lines(finding: Finding) -> list[str]:
    """`details`, for formats without styles."""
    return [f"{label}: {text}" if label else text for label, text in details(finding)]


def _repeats(places: Sequence[Place]) -> Prose:
    names = [_short_name(place) for place in places[:_LISTED_PLACES]]
    if len(places) > _LISTED_PLACES:
        names.append("...")
    return Prose(f"the same at {counted(len(places), 'more place')}: ", joined(", ", names))


def _short_name(place: Place) -> str | Line:
    # Arguments all stand on one line.
    if place.op == ARGUMENT or not place.line:
        return f'"{place.loc}"'
    return Line(place.line)


def _advice(fix: Fix, fix_switch: str) -> Prose:
    remarks = []
    if fix.rewrite:
        remarks.append("a rewrite, equal in exact arithmetic")
    if fix.lowers_precision:
        remarks.append("this lowers precision")
    if fix.verified:
        remarks.append("the graph then validates" if fix.validates else "this error then goes")
        remarks.append(f"{fix_switch} applies it")
    else:
        remarks += ["not tried", f"{fix_switch} tries it"]
    return Prose(fix.summary, f" ({'; '.join(remarks)})")


def problem_position(file: str, problem: InputProblem) -> str:
    """As in `file:line:column`, as far as those are known."""
    numbers = [str(number) for number in (problem.line, problem.column) if number]
    return ":".join([file, *numbers])
