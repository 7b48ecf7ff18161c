"""Where an op came from."""

from dataclasses import dataclass

from .prose import Line, Prose


@dataclass(frozen=True, slots=True)
class SourceLine:
    """A position in the model's own source."""

    file: str
    line: int
    column: int | None = None

    def __str__(self) -> str:
        if self.column:
            return f"{self.file}:{self.line}:{self.column}"
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Location:
    """An op's `loc(...)`, and what can be read from it."""

    text: str = "loc(unknown)"
    """As MLIR, aliases expanded."""
    name: str = "unknown"
    """The first name in it; failing that, its first file position."""
    source: SourceLine | None = None
    callers: tuple[SourceLine, ...] = ()
    """The calls that led to `source`, the innermost first."""


UNKNOWN_LOCATION = Location()


@dataclass(frozen=True, slots=True)
class Place:
    """One op of a module. Names repeat and are often unknown, so the line is part of it."""

    op: str
    loc: str
    location: str
    line: int

    @property
    def prose(self) -> Prose:
        """The op in words, for a message about the module that it is in."""
        if self.loc == UNKNOWN_LOCATION.name:
            return Prose(f"the {self.op} ", Line(self.line, preposition="on"))
        return Prose(f'"{self.loc}" ({self.op}, ', Line(self.line), ")")

    def __str__(self) -> str:
        return str(self.prose)
