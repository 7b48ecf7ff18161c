"""Reads the name and the source line out of a location's text."""

import re
from collections.abc import Iterable
from itertools import takewhile

from ..model.location import UNKNOWN_LOCATION, Location, SourceLine
from .syntax import STRING, quote, unquote

_PART = re.compile(rf"fused<(?:{STRING}|[^>\"])*>|({STRING})(?::(\d{{1,10}})(?::(\d{{1,10}}))?)?|\b(at)\b")
# tt-xla packs the module path, the source line and the aten op into one name, between bars.
_SOURCE_IN_NAME = re.compile(r"(?:^|\|)([^|]+\.py):(\d{1,10})(?:\||$)")
_NOT_FILES = frozenset({"", "-", "<stdin>", "<string>"})


def parse_location(text: str) -> Location:
    names: list[str] = []
    positions: list[SourceLine] = []
    calls: set[int] = set()
    for literal, line, column, at in _PART.findall(text):
        if at:
            # In `callsite(callee at caller)`, the next position is the caller's.
            calls.add(len(positions))
        elif literal and line:
            positions.append(SourceLine(unquote(literal), int(line), int(column) if column else None))
        elif literal:
            names.append(unquote(literal))
            if packed := _SOURCE_IN_NAME.search(names[-1]):
                positions.append(SourceLine(packed[1], int(packed[2])))
    name = names[0] if names else str(positions[0]) if positions else UNKNOWN_LOCATION.name
    in_files = [index for index, position in enumerate(positions) if position.file not in _NOT_FILES]
    if not in_files:
        return Location(text, name)
    callers = tuple(positions[index] for index in takewhile(calls.__contains__, in_files[1:]))
    return Location(text, name, source=positions[in_files[0]], callers=callers)


def telling_callers(location: Location, others: Iterable[Location]) -> tuple[SourceLine, ...]:
    """As many of its callers as tell it from the others at its source line. None if all get there in one way."""
    if not location.callers:
        return ()
    rivals = {other.callers for other in others if other.source == location.source} - {location.callers}
    depth = 0
    while rivals and depth < len(location.callers):
        depth += 1
        rivals = {callers for callers in rivals if callers[:depth] == location.callers[:depth]}
    return location.callers[:depth]


def named_location(name: str, source: SourceLine | None = None) -> Location:
    position = f"({quote(source.file)}:{source.line}:{source.column or 0})" if source else ""
    return parse_location(f"loc({quote(name)}{position})")
