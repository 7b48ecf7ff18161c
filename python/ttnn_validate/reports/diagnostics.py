"""The words of a finding, shared by the terminal, the pass and other tools' formats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.failure import Kind
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.prose import Line, Prose, joined, single_spaced
from ..model.report import WHOLE_MODULE, Change, CompilerOption, Finding, Fix, InputProblem, SizeLimit
from ..model.schedule import ARGUMENT
from ..model.text import shortened
from ..model.wording import counted, size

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
        Kind.SCRIPT_FAILED,
        Kind.TRACE_UNSAFE,
        Kind.UNCHECKED,
        Kind.USE_AFTER_FREE,
    }
)


def headline(finding: Finding) -> str:
    """One line: the op, its name, what went wrong, and the kind."""
    if finding.op == WHOLE_MODULE:
        return f"{finding.title} [{finding.kind}]"
    subject = f"an argument of @{finding.function}" if finding.op == ARGUMENT else f"'{finding.op}'"
    has_a_name = finding.loc not in (UNKNOWN_LOCATION.name, str(finding.source))
    if has_a_name:
        subject += f' at "{shortened(finding.loc, _LONGEST_NAME)}"'
    return f"{subject}: {finding.title} [{finding.kind}]"


def details(finding: Finding, fix_switch: str = "--fix") -> Iterator[tuple[str, str]]:
    """The lines under the headline, each with its label: `note`, `help`, `TT-NN`, a compiler's name, or none.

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
        yield from option_lines(fix.options)
    for fix in finding.recompiles:
        yield "help", _advice(fix, fix_switch=None)
        yield from option_lines(fix.options)
    if finding.size_limit:
        yield "help", _size_advice(finding.size_limit)


def option_lines(options: Sequence[CompilerOption]) -> Iterator[tuple[str, str]]:
    """Each option alone on its line, so that it can be copied, and then the remarks on them."""
    for option in options:
        yield option.compiler, option.text
    for remark in dict.fromkeys(remark for option in options for remark in option.remarks):
        yield "note", remark


def change_in_words(change: Change) -> Prose:
    """What a repair did at one op, and what that costs. Whether it lowers precision is left to the caller."""
    traits = _traits(change)
    return Prose(change.summary, f" ({'; '.join(traits)})" if traits else "")


def _traits(fix: Fix | Change) -> list[str]:
    """What a fix is and what it costs, apart from precision."""
    traits = []
    if fix.rewrite:
        traits.append("a rewrite, equal in exact arithmetic")
    if fix.bytes_moved:
        direction = "more" if fix.bytes_moved > 0 else "less"
        traits.append(f"moves {size(abs(fix.bytes_moved))} {direction} per run")
    elif fix.bytes_moved == 0:
        traits.append("moves no more bytes between ops")
    return traits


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


def _advice(fix: Fix, fix_switch: str | None) -> Prose:
    """Without a `fix_switch`, it is a change that only the compiler makes."""
    remarks = _traits(fix)
    if fix.lowers_precision:
        remarks.append("this lowers precision")
    if fix.verified:
        remarks.append("the graph then validates" if fix.validates else "this error then goes")
        remarks.append(f"{fix_switch} applies it" if fix_switch else "tried as an edit of the IR")
    elif fix.by_hand:
        remarks.append("not tried")
    else:
        remarks += ["not tried", f"{fix_switch} tries it" if fix_switch else "it takes a recompile"]
    return Prose(fix.summary, f" ({'; '.join(remarks)})")


def _size_advice(limit: SizeLimit) -> str:
    if limit.tight:
        takes = f"it takes at most {limit.runs:,} {limit.unit}"
    else:
        takes = f"its limit is between {limit.runs:,} and {limit.fails:,} {limit.unit}"
    return f"make it smaller: {takes}; it has {limit.size:,} ({limit.dimension}; found by running it alone)"


def problem_position(file: str, problem: InputProblem) -> str:
    """As in `file:line:column`, as far as those are known."""
    numbers = [str(number) for number in (problem.line, problem.column) if number]
    return ":".join([file, *numbers])
