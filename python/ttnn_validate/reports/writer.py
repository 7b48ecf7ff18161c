"""Lines and tables on a terminal, in colour where it has any. Users' text cannot break out of its line."""

from __future__ import annotations

import os
from collections.abc import Sequence
from types import MappingProxyType
from typing import TextIO

from ..model.text import printable

BOLD = "1"
DIM = "2"
RED = "1;31"
GREEN = "1;32"
YELLOW = "1;33"
CYAN = "1;36"
COLOURS = MappingProxyType(
    {
        "error": RED,
        "warning": YELLOW,
        "note": CYAN,
        "help": GREEN,
        "pass": GREEN,
        "fail": RED,
        "incomplete": YELLOW,
        "invalid": RED,
        "new": RED,
        "known": DIM,
        "gone": GREEN,
    }
)

Piece = str | tuple[str, str]
"""Text, or text and its style."""


class Writer:
    """Writes to one stream."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def line(self, *pieces: Piece) -> None:
        text = "".join(map(self._styled, pieces))
        encoding = self._stream.encoding or "utf-8"
        self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")
        self._stream.flush()

    def _styled(self, piece: Piece) -> str:
        if isinstance(piece, str):
            return printable(piece)
        text, style = piece
        if style and self._coloured:
            return f"\x1b[{style}m{printable(text)}\x1b[0m"
        return printable(text)

    def message(self, where: str, label: str, text: str) -> None:
        """As in `model.py:42: error: ...`."""
        self.line((f"{where}: ", BOLD), labelled(label), text)

    def table(self, heading: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
        """Columns of numbers are aligned to the right."""
        texts = [[_cell_text(cell) for cell in row] for row in (heading, *rows)]
        widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
        first_row = rows[0] if rows else heading
        aligners = [str.rjust if isinstance(cell, int) else str.ljust for cell in first_row]
        for number, row in enumerate(texts):
            cells = [align(text, width) for align, text, width in zip(aligners, row, widths, strict=True)]
            style = BOLD if number == 0 else ""
            self.line("  ", ("  ".join(cells).rstrip(), style))


def labelled(label: str) -> Piece:
    return f"{label}: ", COLOURS.get(label, BOLD)


def _cell_text(cell: str | int) -> str:
    return f"{cell:,}" if isinstance(cell, int) else printable(cell)
