"""Expands `#name` and `!name` aliases, which MLIR leaves as they stand inside attributes that it does not know."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..model.errors import ParseError
from ..model.limits import MAX_ALIAS_GROWTH, MAX_NESTING
from ..model.types import Buffer
from .syntax import STRING

_USE = re.compile(rf"{STRING}|([#!][A-Za-z_][\w$-]*)(?![\w$.<-])")
# A module that upstream MLIR parsed and printed has lost these definitions, but tt-mlir always names them so.
_CONVENTIONAL = {f"#{buffer}": f"#ttnn.buffer_type<{buffer}>" for buffer in Buffer}


class _Extent(NamedTuple):
    """How long a text is once expanded, and how deep aliases nest in it."""

    size: int
    nesting: int


class Aliases:
    """A module's aliases. It refuses those that are circular, or that would expand to far more than the file."""

    def __init__(self, definitions: Mapping[str, str], file_size: int) -> None:
        self.definitions = definitions
        self._limit = file_size + MAX_ALIAS_GROWTH
        self._expanded: dict[str, str] = {}
        self._measures: dict[str, _Extent] = {}
        # MLIR prints locations expanded, so even aliases that we never expand must be of a sane size.
        for name in definitions:
            self._measure(name, 0)

    def expand(self, text: str) -> str:
        if "#" not in text and "!" not in text:
            return text
        if self._measure_text(text, 0).size > self._limit:
            raise ParseError(f"aliases expand to more than {self._limit:,} characters in one attribute")
        return _USE.sub(self._replacement, text)

    def _replacement(self, use: re.Match[str]) -> str:
        name = use[1]
        if name not in self.definitions:
            return _CONVENTIONAL.get(name, use[0])
        if name not in self._expanded:
            self._expanded[name] = _USE.sub(self._replacement, self.definitions[name])
        return self._expanded[name]

    def _measure(self, name: str, depth: int) -> _Extent:
        if name not in self._measures and depth <= MAX_NESTING:
            self._measures[name] = self._measure_text(self.definitions[name], depth + 1)
        extent = self._measures.get(name)
        if extent is None or extent.nesting > MAX_NESTING:
            raise ParseError(f"the alias {name} refers to itself, or aliases nest deeper than {MAX_NESTING}")
        if extent.size > self._limit:
            raise ParseError(f"the alias {name} expands to more than {self._limit:,} characters")
        return extent

    def _measure_text(self, text: str, depth: int) -> _Extent:
        size = len(text)
        nesting = 0
        for name in _USE.findall(text):
            if name in self.definitions:
                inner = self._measure(name, depth)
                size += inner.size
                nesting = max(nesting, inner.nesting)
        return _Extent(size, nesting + 1)
