"""Reads the name and the source line out of a location's text."""

import re

from ..model.location import UNKNOWN_LOCATION, Location, SourceLine
from .syntax import STRING, quote, unquote

_PART = re.compile(rf"fused<(?:{STRING}|[^>\"])*>|({STRING})(?::(\d{{1,10}})(?::(\d{{1,10}}))?)?")
# tt-xla packs the module path, the source line and the aten op into one name, between bars.
_SOURCE_IN_NAME = re.compile(r"(?:^|\|)([^|]+\.py):(\d{1,10})(?:\||$)")
_NOT_FILES = frozenset({"", "-", "<stdin>", "<string>"})


def parse_location(text: str) -> Location:
    names: list[str] = []
    positions: list[SourceLine] = []
    for literal, line, column in _PART.findall(text):
        if literal and line:
            positions.append(SourceLine(unquote(literal), int(line), int(column) if column else None))
        elif literal:
            names.append(unquote(literal))
            if packed := _SOURCE_IN_NAME.search(names[-1]):
                positions.append(SourceLine(packed[1], int(packed[2])))
    name = names[0] if names else str(positions[0]) if positions else UNKNOWN_LOCATION.name
    return Location(text, name, next((p for p in positions if p.file not in _NOT_FILES), None))


def named_location(name: str, source: SourceLine | None = None) -> Location:
    position = f"({quote(source.file)}:{source.line}:{source.column or 0})" if source else ""
    return parse_location(f"loc({quote(name)}{position})")
