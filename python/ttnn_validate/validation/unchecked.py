"""Findings and reports for what could not be run at all."""

from __future__ import annotations

from ..model.failure import Kind, Severity
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.report import INTERRUPTED, WHOLE_MODULE, Finding, Report, Verdict

_NO_STEP = -1


def unchecked_module(*, line: int, message: str, title: str, explanation: str, strict: bool) -> Finding:
    place = Place(op=WHOLE_MODULE, loc=UNKNOWN_LOCATION.name, location=UNKNOWN_LOCATION.text, line=line)
    return Finding(
        severity=Severity.ERROR if strict else Severity.WARNING,
        kind=Kind.UNCHECKED,
        op=place.op,
        loc=place.loc,
        location=place.location,
        line=line,
        message=message,
        title=title,
        explanation=explanation,
        places=(place,),
        steps=(_NO_STEP,),
    )


def never_compiled(file: str, dialect: str, *, strict: bool) -> Report:
    """The export does not say why: the compiler may have refused the graph, or been stopped."""
    finding = unchecked_module(
        line=1,
        message=f"its export ends at {dialect}",
        title="the graph never reached TTNN",
        explanation="its compile failed or was stopped, and the compiler's log says why",
        strict=strict,
    )
    return Report(file, Verdict.FAIL if strict else Verdict.INCOMPLETE, findings=(finding,))


def interrupted(file: str) -> Report:
    finding = unchecked_module(
        line=1,
        message=INTERRUPTED,
        title="the graph was not checked",
        explanation="run it again; the graphs that were finished may come from the cache",
        strict=False,
    )
    return Report(file, Verdict.INCOMPLETE, findings=(finding,))
