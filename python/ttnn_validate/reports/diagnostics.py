"""The words of a finding, shared by the terminal, the pass and other tools' formats."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.failure import Kind
from ..model.location import UNKNOWN_LOCATION
from ..model.report import Finding, Fix, InputProblem
from ..model.schedule import ARGUMENT
from ..model.text import shortened
from ..model.wording import counted

_LISTED_PLACES = 8
_LONGEST_NAME = 160
# The runtime finds these itself, so their message is not TT-NN's.
_OUR_OWN = frozenset(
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
    subject = f"an argument of @{finding.function}" if finding.op == ARGUMENT else f"'{finding.op}'"
    named = finding.loc not in (UNKNOWN_LOCATION.name, str(finding.source))
    at = f' at "{shortened(finding.loc, _LONGEST_NAME)}"' if named else ""
    return f"{subject}{at}: {finding.title} [{finding.kind}]"


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    """The lines under the headline, each with its label: `note`, `help`, `TT-NN`, or none."""
    message = " ".join(finding.message.split())
    if finding.kind in _OUR_OWN:
        yield "", message
    yield "", finding.explanation
    if finding.kind not in _OUR_OWN:
        yield "TT-NN", message
    if finding.callers:
        yield "note", f"{finding.source} is called from {', from '.join(map(str, finding.callers))}"
    if finding.follows:
        yield "note", f"this may only follow from what went wrong at {finding.follows}"
    else:
        yield from (("note", note) for note in finding.notes)
    if others := finding.places[1:]:
        # Arguments all stand on one line.
        names = [f'"{p.loc}"' if p.op == ARGUMENT or not p.line else f"line {p.line}" for p in others]
        listed = ", ".join(names[:_LISTED_PLACES]) + (", ..." if len(names) > _LISTED_PLACES else "")
        yield "note", f"the same at {counted(len(others), 'more place')}: {listed}"
    yield from (("help", advice(fix)) for fix in finding.fixes)


def finding_lines(finding: Finding) -> list[str]:
    """`details`, for formats without styles."""
    return [f"{label}: {text}" if label else text for label, text in details(finding)]


def advice(fix: Fix) -> str:
    remarks = ["this lowers precision"] if fix.lowers_precision else []
    if fix.verified:
        remarks += ["the graph then validates" if fix.validates else "this error then goes", "--fix applies it"]
    else:
        remarks += ["not tried", "--fix tries it"]
    return f"{fix.summary} ({'; '.join(remarks)})"


def problem_position(file: str, problem: InputProblem) -> str:
    return ":".join([file, *(str(number) for number in (problem.line, problem.column) if number)])
