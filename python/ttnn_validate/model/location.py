"""Where an op came from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SourceLine:
    """A position in the model's own source."""

    file: str
    line: int
    column: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


@dataclass(frozen=True, slots=True)
class Location:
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

    def __str__(self) -> str:
        if self.loc == UNKNOWN_LOCATION.name:
            return f"the {self.op} on line {self.line}"
        return f'"{self.loc}" ({self.op}, line {self.line})'
