"""A text file as it really arrives: in any line ending, in chunks, or inside a compiler's log."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..model.errors import ParseError

_SEPARATOR = re.compile(r"^[ \t]*// -----[ \t]*$|^// -----// IR Dump .*$", re.MULTILINE)
_LOG_START = re.compile(r"MLIR Module (\w+):[^\n\"]*$", re.MULTILINE)
_LOG_END = "END OF MLIR MODULE"
_CODE = re.compile(r"^[ \t]*(?!//)\S", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    """Lines end in a line feed, and there is no byte-order mark."""
    spans: tuple[tuple[int, int], ...]
    """Where each module stands."""
    is_log: bool
    newline: str
    mark: str

    def modules(self) -> list[str]:
        """Each after as many empty lines as stand before it, so that its lines count as in the file."""
        return ["\n" * self.text.count("\n", 0, start) + self.text[start:end] for start, end in self.spans]

    def with_modules(self, modules: Sequence[str]) -> str:
        """The file with these in place of `modules()`. Of a log, only the modules are kept."""
        starts = (self.text.count("\n", 0, start) for start, _ in self.spans)
        bodies = [module[padding:] for module, padding in zip(modules, starts, strict=True)]
        if self.is_log:
            return "// -----\n".join(bodies).replace("\n", self.newline)
        pieces, position = [], 0
        for (start, end), body in zip(self.spans, bodies, strict=True):
            pieces += [self.text[position:start], body]
            position = end
        return self.mark + "".join([*pieces, self.text[position:]]).replace("\n", self.newline)


def read_document(data: bytes) -> Document:
    text = _decoded(data)
    mark, newline = _BOM * text.startswith(_BOM), next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    # A log that was saved from a terminal keeps its colours.
    text = _COLOUR.sub("", text.removeprefix(_BOM).replace(newline, "\n"))
    logged = _logged_modules(text) if "MLIR Module " in text else []
    spans = [(start, end) for start, end in logged or _chunks(text) if _CODE.search(text, start, end)]
    if not spans:
        raise ParseError("it holds no module, only comments" if text.strip() else "it is empty")
    return Document(text, tuple(spans), bool(logged), newline, mark)


def _decoded(data: bytes) -> str:
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8")
    except UnicodeDecodeError as error:
        if _LOG_END.encode() in data:
            return data.decode(errors="replace")
        if b"\0" in data:
            raise ParseError("this is neither MLIR text nor a .ttnn or .ttnv binary") from None
        line, column = data.count(b"\n", 0, error.start) + 1, error.start - data.rfind(b"\n", 0, error.start)
        raise ParseError("this is not UTF-8 text", line, column) from None


def _chunks(text: str) -> list[tuple[int, int]]:
    separators = list(_SEPARATOR.finditer(text)) if "// -----" in text else []
    starts = [0, *(min(separator.end() + 1, len(text)) for separator in separators)]
    return list(zip(starts, [*(separator.start() for separator in separators), len(text)], strict=True))


def _logged_modules(text: str) -> list[tuple[int, int]]:
    """The TTNN modules of a log; failing those, its last module, so that the error names that stage."""
    markers = [found for found in _LOG_START.finditer(text) if not _is_commented(text, found.start())]
    spans = []
    for marker in [marker for marker in markers if marker[1] == "ttnn"] or markers[-1:]:
        end = text.find(_LOG_END, marker.end())
        if end < 0:
            line = text.count("\n", 0, marker.start()) + 1
            raise ParseError(f"the log is cut off: no '{_LOG_END}' follows this module", line)
        spans.append((marker.end() + 1, text.rfind("\n", 0, end) + 1))
    return spans


def _is_commented(text: str, position: int) -> bool:
    return text[text.rfind("\n", 0, position) + 1 : position].lstrip().startswith("//")
