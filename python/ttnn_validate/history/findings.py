"""Tells which of a graph's findings an earlier report of that graph has."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ..model.failure import Kind
from ..model.location import UNKNOWN_LOCATION, Place
from ..model.report import INTERRUPTED, Finding, Standing
from ..model.wording import counted, listed
from .matching import match_in_tiers
from .names import shapes_in, stable_loc, stable_message

_LISTED_LINES = 8


@dataclass(frozen=True, slots=True)
class _Occurrence:
    """A finding at one of its places."""

    number: int
    """Of the finding."""
    place: Place
    what: Hashable
    shapes: tuple[str, ...]
    message: str


def with_standings(old: Sequence[Finding], new: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """The new findings, each marked as new or known, and the old ones that match none."""
    before, after = _occurrences(old), _occurrences(new)
    matches = match_in_tiers(before, after, (_exactly, _renumbered_with_message, _by_name, _renumbered))
    new_places: dict[int, list[Place]] = {number: [] for number in range(len(new))}
    for position, occurrence in enumerate(after):
        if position not in matches:
            new_places[occurrence.number].append(occurrence.place)

    known_gaps = {_gap(finding) for finding in old} - {None}
    marked = []
    for number, finding in enumerate(new):
        if finding.kind is Kind.UNCHECKED:
            marked.append(replace(finding, baseline=Standing.KNOWN if _gap(finding) in known_gaps else Standing.NEW))
        else:
            marked.append(_marked(finding, new_places[number]))

    still_there = {before[position].number for position in matches.values()}
    gaps = {_gap(finding) for finding in new} - {None}
    gone = [each for number, each in enumerate(old) if number not in still_there and _gap(each) not in gaps]
    return marked, gone


def fingerprint(finding: Finding) -> tuple[object, ...]:
    """The loosest key by which a finding is known, for tools that match by one key alone."""
    return str(finding.kind), finding.op, stable_loc(finding.loc), shapes_in(finding.ir)


def _marked(finding: Finding, new_places: Sequence[Place]) -> Finding:
    if not new_places:
        return replace(finding, baseline=Standing.KNOWN)
    if len(new_places) == len(finding.places or (finding.place,)):
        return replace(finding, baseline=Standing.NEW)
    lines = listed(str(place.line) for place in new_places[:_LISTED_LINES])
    known = counted(len(finding.places) - len(new_places), "place")
    note = f"the baseline has it at {known}, and not at {len(new_places):,} more, such as line {lines}"
    return replace(finding, baseline=Standing.NEW, notes=(note, *finding.notes))


def _gap(finding: Finding) -> Hashable | None:
    """What is not checked is a gap of this tool's, wherever and however often a graph meets it."""
    if finding.kind is not Kind.UNCHECKED or finding.message == INTERRUPTED:
        return None
    return finding.op, stable_message(finding.message)


def _occurrences(findings: Sequence[Finding]) -> list[_Occurrence]:
    occurrences = []
    for number, finding in enumerate(findings):
        if finding.kind is Kind.UNCHECKED:
            continue
        shapes, message = shapes_in(finding.ir), stable_message(finding.message)
        # A lowering bug must not hide behind a known loss of precision at the same op.
        cause = stable_message(finding.title) if finding.kind is Kind.GOLDEN_MISMATCH else None
        what = (finding.kind, finding.severity, finding.op, cause)
        for place in finding.places or (finding.place,):
            occurrences.append(_Occurrence(number, place, what, shapes, message))
    return occurrences


def _exactly(each: _Occurrence) -> Hashable:
    return each.what, each.place.loc, each.shapes, each.message


def _renumbered_with_message(each: _Occurrence) -> Hashable:
    return each.what, stable_loc(each.place.loc), each.shapes, each.message


def _by_name(each: _Occurrence) -> Hashable | None:
    return None if each.place.loc == UNKNOWN_LOCATION.name else (each.what, each.place.loc)


def _renumbered(each: _Occurrence) -> Hashable:
    return each.what, stable_loc(each.place.loc), each.shapes
