"""Text that remembers which lines of a module it mentions, so that they can be named in another way when printed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_SPACES = re.compile(r"\s+")


@dataclass(frozen=True, slots=True)
class Line:
    """A mention of the op on one line of the module that is being validated."""

    number: int
    preposition: str = ""
    """Part of the mention, since another way to name the op may need another."""

    def __str__(self) -> str:
        return f"{self.preposition} line {self.number}".lstrip()


class Prose(str):
    """A string made of words and `Line`s, as in `Prose("it lives until ", Line(12))`.

    An f-string or a method of `str` gives plain text again. To keep the lines, put it into another `Prose`.
    """

    parts: tuple[str | Line, ...]

    def __new__(cls, *pieces: str | Line) -> Prose:
        parts: list[str | Line] = []
        for piece in pieces:
            if isinstance(piece, Prose):
                parts += piece.parts
            else:
                parts.append(piece)
        prose = super().__new__(cls, "".join(map(str, parts)))
        prose.parts = tuple(parts)
        return prose


def joined(separator: str, pieces: Iterable[str | Line]) -> Prose:
    """Like `separator.join`, but it keeps the lines."""
    parts: list[str | Line] = []
    for piece in pieces:
        if parts:
            parts.append(separator)
        parts.append(piece)
    return Prose(*parts)


def single_spaced(text: str) -> str:
    """The text on one line, with one space for each run of white space."""
    if not isinstance(text, Prose):
        return " ".join(text.split())
    return Prose(*(_SPACES.sub(" ", part) if isinstance(part, str) else part for part in text.parts))


def lines_in(text: str) -> list[Line]:
    """The lines that it mentions. Plain text mentions none."""
    if not isinstance(text, Prose):
        return []
    return [part for part in text.parts if isinstance(part, Line)]


def with_lines_named(text: str, name: Callable[[Line], str]) -> str:
    """Plain text, in which `name` has worded each mention of a line."""
    if not isinstance(text, Prose):
        return text
    return "".join(name(part) if isinstance(part, Line) else part for part in text.parts)
