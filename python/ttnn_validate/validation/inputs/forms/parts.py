"""What is found in a file: modules to check, and things that cannot be checked."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

# EmitPy spells its calls much as TTNN's ops are spelled.
TTNN_OP = re.compile(r'"ttnn\.(?<!call_opaque "ttnn\.)\w+"\s*\(')


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a file, from the start of a line."""

    text: str
    line: int = 1

    def line_at(self, position: int) -> int:
        """The file's line for a position in `text`."""
        return self.line + self.text.count("\n", 0, position)

    def cut(self, positions: list[int]) -> list[Passage]:
        """The passages before, between and after these ascending positions."""
        passages = []
        line = self.line
        for start, end in zip([0, *positions], [*positions, len(self.text)], strict=True):
            passages.append(Passage(self.text[start:end], line))
            line += self.text.count("\n", start, end)
        return passages

    def split(self, delimiter: re.Pattern[str]) -> list[Passage]:
        """The passages before, between and after the matches of a pattern."""
        positions = [position for match in delimiter.finditer(self.text) for position in match.span()]
        return self.cut(positions)[::2]

    def padded(self) -> str:
        """The text after as many empty lines as stand before it, so that its lines count as in the file."""
        return "\n" * (self.line - 1) + self.text


@dataclass(frozen=True, slots=True)
class Gap:
    """Something in the file that should have been checked and cannot be. A file with one never passes."""

    line: int
    cause: str


@dataclass
class Found:
    """Collects what the readers of each form find."""

    earlier_stage: bool = False
    """Whether to take each compile's TTIR in place of its TTNN, as for a reference."""
    modules: list[Passage] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unfinished: list[Passage] = field(default_factory=list)
    """The last stage of each compile that never reached TTNN."""
    wrapped: bool = False
    """Whether any module is a function that was made up around lone ops."""


def joined(passages: list[Passage]) -> Passage:
    """One passage from several in the file's order, with empty lines between them."""
    pieces = []
    line = passages[0].line
    for passage in passages:
        pieces += ["\n" * (passage.line - line), passage.text]
        line = max(line, passage.line) + passage.text.count("\n")
    return Passage("".join(pieces), passages[0].line)


def blanked(text: str) -> str:
    """Only the line feeds of a text, to stand in its place."""
    return "\n" * text.count("\n")


def line_before(text: str, position: int) -> str:
    """What stands before a position on its line."""
    line_start = text.rfind("\n", 0, position) + 1
    return text[line_start:position]
