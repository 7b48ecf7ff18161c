"""Reads a text file as it really arrives: in any encoding and line ending, with its modules in any usual form."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...ir.syntax import STRING
from ...model.errors import ParseError
from .forms.finder import SEPARATOR, is_embedded, read_embedded, read_plain
from .forms.logs import LOG_END
from .forms.lone_ops import EXECUTED, SOFT_BREAK
from .forms.parts import Found, Gap, Passage
from .forms.prefixes import without_prefixes
from .sources import enough_memory

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_ODD_SPACES = "\u00a0\u2007\u202f"
_STRING_OR_ODD_SPACE = re.compile(rf"(?P<string>{STRING})|[{_ODD_SPACES}]")
_BOM = "\ufeff"
_BYTECODE_MAGIC = b"ML\xefR"
_BYTECODE = (
    "this is MLIR bytecode, which only tt-mlir's own dialects can read; "
    "write it without --emit-bytecode, or convert it with tt-mlir: ttmlir-opt --mlir-print-debuginfo FILE"
)
_LOG_MARKS = (LOG_END.encode(), EXECUTED.encode(), b"Operation IR:", b"// -----// IR Dump ")


@dataclass(frozen=True, slots=True)
class Document:
    """A text file, and the modules that were found in it."""

    text: str
    """The whole file, with line feeds for line ends, and without a byte-order mark or the prefixes of a log."""
    parts: tuple[Passage, ...]
    """The modules to check."""
    is_extract: bool
    """The modules were taken out of something else, or made around lone ops. Otherwise they are slices of `text`."""
    is_wrapped: bool
    """Some function was made around lone ops."""
    gaps: tuple[Gap, ...]
    notes: tuple[str, ...]
    """What was assumed or skipped."""
    newline: str
    """The file's own line end."""
    byte_order_mark: str
    """Empty if the file has none."""

    def modules(self) -> list[str]:
        """The text of each module, after as many empty lines as make its lines count as in the file."""
        return [part.padded() for part in self.parts]

    def unsplit(self) -> Document:
        """The document as one module. To `mlir-opt` without --split-input-file, `// -----` is a mere comment."""
        if self.is_extract or not SEPARATOR.search(self.text):
            return self
        return replace(self, parts=(Passage(self.text),))

    def with_modules(self, modules: Sequence[str]) -> str:
        """The file with these in place of `modules()`. Of an extract, only the modules are kept."""
        # `modules()` put one line feed in front for each earlier line.
        bodies = [module[part.line - 1 :] for module, part in zip(modules, self.parts, strict=True)]
        if self.is_extract:
            text = "// -----\n".join(self._tidied(body) for body in bodies)
        else:
            text = self.byte_order_mark + self._spliced(bodies)
        return text.replace("\n", self.newline)

    def _spliced(self, bodies: Sequence[str]) -> str:
        line_starts = [0, *(line_end.end() for line_end in re.finditer("\n", self.text))]
        pieces = []
        position = 0
        for part, body in zip(self.parts, bodies, strict=True):
            start = line_starts[part.line - 1]
            pieces += [self.text[position:start], body]
            position = start + len(part.text)
        return "".join([*pieces, self.text[position:]])

    def _tidied(self, module: str) -> str:
        """The module without what only served to keep its lines where they were in the file."""
        if self.is_wrapped:
            module = module.replace(SOFT_BREAK, "\n")
        return re.sub(r"\n{3,}", "\n\n", module).strip("\n") + "\n"


def read_document(data: bytes, earlier_stage: bool = False) -> Document:
    """Finds the modules in a file. Raises `ParseError` if it has none.

    With `earlier_stage`, a log or a dump gives the TTIR of each compile in place of its TTNN.
    """
    with enough_memory():
        decoded = _decoded(data)
        newline = next((end for end in ("\r\n", "\n", "\r") if end in decoded), "\n")
        with_prefixes = _normalized(decoded, newline)
        text = without_prefixes(with_prefixes)
        had_prefixes = len(text) < len(with_prefixes)

        found = Found(earlier_stage)
        if had_prefixes:
            found.notes.append("a timestamp or another prefix was taken off its lines")
        embedded = had_prefixes or is_embedded(text)
        if embedded:
            read_embedded(Passage(text), found)
        else:
            read_plain(Passage(text), found)
    return Document(
        text=text,
        parts=_parts(found, text, embedded),
        is_extract=embedded or found.wrapped,
        is_wrapped=found.wrapped,
        gaps=tuple(sorted(found.gaps, key=lambda gap: gap.line)) if found.modules else (),
        notes=tuple(dict.fromkeys(found.notes)),
        newline=newline,
        byte_order_mark=_BOM if decoded.startswith(_BOM) else "",
    )


def _parts(found: Found, text: str, embedded: bool) -> tuple[Passage, ...]:
    """The modules to check. Raises `ParseError` with the best reason why there are none."""
    if found.modules:
        return tuple(sorted(found.modules, key=lambda module: module.line))
    if found.unfinished:
        # Reading it gives the error that names its stage, and the command that lowers it.
        return (found.unfinished[-1],)
    if found.gaps:
        raise ParseError(found.gaps[0].cause, found.gaps[0].line)
    if embedded:
        raise ParseError("it holds no module, and no TTNN op with its types")
    if text.strip():
        raise ParseError("it holds no module, only comments")
    raise ParseError("it is empty")


def _normalized(text: str, newline: str) -> str:
    text = text.removeprefix(_BOM).replace(newline, "\n")
    # A log that was saved from a terminal keeps its colours.
    text = _COLOUR.sub("", text)
    if text.isascii() or not any(space in text for space in _ODD_SPACES):
        return text
    # Text that was copied from a web page or a chat has no-break spaces. Those in strings are meant.
    return _STRING_OR_ODD_SPACE.sub(lambda found: found["string"] or " ", text)


def _decoded(data: bytes) -> str:
    if data.startswith(_BYTECODE_MAGIC):
        raise ParseError(_BYTECODE)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8")
    except UnicodeDecodeError as error:
        if any(mark in data for mark in _LOG_MARKS):
            # The other lines of a log may hold any bytes.
            return data.decode(errors="replace")
        if b"\0" in data:
            raise ParseError("this is neither MLIR text nor a .ttnn or .ttnv binary") from None
        line = data.count(b"\n", 0, error.start) + 1
        column = error.start - data.rfind(b"\n", 0, error.start)
        raise ParseError("this is not UTF-8 text", line, column) from None
