"""Reads the name and the source line out of a location's text."""

import re
from collections.abc import Iterable
from functools import cached_property

from ..model.location import UNKNOWN_LOCATION, Location, SourceLine
from .syntax import STRING, quote, unquote

_PART = re.compile(rf"fused<(?:{STRING}|[^>\"])*>|({STRING})(?::(\d{{1,10}})(?::(\d{{1,10}}))?)?|\b(at)\b")
# tt-xla packs the module path, the source line and the aten op into one name, between bars.
_SOURCE_IN_NAME = re.compile(r"(?:^|\|)([^|]+\.py):(\d{1,10})(?:\||$)")
_NOT_FILES = frozenset({"", "-", "<stdin>", "<string>"})


class LazyLocation(Location):
    """Equals `parse_location(text)`, and is parsed when first looked into. Most runs need only a location's text."""

    def __init__(self, text: str) -> None:
        object.__setattr__(self, "text", text)

    @cached_property
    def _parsed(self) -> Location:
        return parse_location(self.text)

    @property
    def name(self) -> str:
        return self._parsed.name

    @property
    def source(self) -> SourceLine | None:
        return self._parsed.source

    @property
    def callers(self) -> tuple[SourceLine, ...]:
        return self._parsed.callers

    def __eq__(self, other: object) -> bool:
        return self._parsed == other

    def __hash__(self) -> int:
        return hash(self._parsed)

    def __reduce__(self) -> tuple[type[Location], tuple[str]]:
        # A dataclass is copied by setting each of its fields.
        return LazyLocation, (self.text,)


def parse_location(text: str) -> Location:
    names: list[str] = []
    positions: list[SourceLine] = []
    caller_positions: set[int] = set()
    for literal, line, column, at in _PART.findall(text):
        if at:
            # In `callsite(callee at caller)`, the next position is the caller's.
            caller_positions.add(len(positions))
        elif literal and line:
            positions.append(SourceLine(unquote(literal), int(line), int(column) if column else None))
        elif literal:
            names.append(unquote(literal))
            packed = _SOURCE_IN_NAME.search(names[-1])
            if packed:
                positions.append(SourceLine(packed[1], int(packed[2])))
    if names:
        name = names[0]
    elif positions:
        name = str(positions[0])
    else:
        name = UNKNOWN_LOCATION.name
    in_files = [index for index, position in enumerate(positions) if position.file not in _NOT_FILES]
    if not in_files:
        return Location(text, name)
    callers = []
    for index in in_files[1:]:
        if index not in caller_positions:
            break
        callers.append(positions[index])
    return Location(text, name, source=positions[in_files[0]], callers=tuple(callers))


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
