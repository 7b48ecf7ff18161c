"""Attribute values as plain Python data.

| MLIR                                                     | Python                         |
|----------------------------------------------------------|--------------------------------|
| `true`, `3 : i32`, `1.5 : f32`, `"text"`                 | bool, int, float, str          |
| a keyword or enumeration: `relu`, `#ttnn.layout<tile>`   | str: `"relu"`, `"tile"`        |
| `[1, 2]`, `array<i32: 1, 2>`, `(1, 2)`, `1x2`            | tuple                          |
| `#ttnn.conv2d_config<a = 1>`, `<1, 2>`, `{a = 1}`        | `Struct`                       |
| `@name`, `dense<...> : tensor<...>`, anything else       | `Symbol`, `Dense`, `Raw`       |
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .types import TensorType

LONG_LITERAL = 1 << 16
"""A constant with this many hexadecimal digits, or more, is not copied out of the text that it stands in."""
_PIECE = 1 << 20


@dataclass(frozen=True, slots=True)
class Struct:
    """A dialect's attribute with its positional and named parameters, or a dictionary."""

    name: str
    """Without the dialect: `conv2d_config`. Empty where the IR leaves it out."""
    args: tuple[Any, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Symbol:
    """A reference to a function or a global, without its `@`."""

    name: str


class HexLiteral:
    """A constant's hexadecimal digits, left where they stand in a larger text. `str` gives `"0x..."`, as a copy."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text = text
        self._start = start
        self._end = end
        self.digit_count = end - start

    def pieces(self) -> Iterator[str]:
        """The digits, an even number at a time."""
        for start in range(self._start, self._end, _PIECE):
            yield self._text[start : min(start + _PIECE, self._end)]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for piece in self.pieces():
            digest.update(piece.encode())
        return digest.hexdigest()

    def __str__(self) -> str:
        return f'"0x{self._text[self._start : self._end]}"'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HexLiteral) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


@dataclass(frozen=True, slots=True)
class Dense:
    """A constant tensor, still as text."""

    literal: str | HexLiteral | None
    """What stands between the angle brackets. None if the printer elided it."""
    type: TensorType


@dataclass(frozen=True, slots=True)
class Raw:
    """An attribute of no form that is known here."""

    text: str


class _WholeTexts(Mapping[str, str]):
    """The texts of attributes that hold long constants. Those are written out only when they are asked for."""

    def __init__(self, texts: Mapping[str, str], constants: Mapping[str, Dense]) -> None:
        self._texts = texts
        self._constants = constants

    def __getitem__(self, name: str) -> str:
        constant = self._constants.get(name)
        if constant is None:
            return self._texts[name]
        return f"dense<{constant.literal}> : {constant.type.text}"

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


class Attributes(Mapping[str, Any]):
    """An op's properties and attributes together. Each keeps its text, which decides equality."""

    __slots__ = ("_hash", "_values", "short_texts", "texts")

    def __init__(self, texts: Mapping[str, str], values: Mapping[str, Any]) -> None:
        """The text of a long constant is made from its value, whatever `texts` has for it."""
        self.texts = texts
        self.short_texts = texts
        """With a digest in place of each long constant's digits. They tell constants apart, and hold no elements."""
        self._values = values
        constants = {}
        digests = {}
        for name, value in values.items():
            if isinstance(value, Dense) and isinstance(value.literal, HexLiteral):
                constants[name] = value
                digests[name] = f'dense<"sha256:{value.literal.digest}"> : {value.type.text}'
        if constants:
            self.short_texts = {name: digests.get(name) or texts[name] for name in texts}
            self.texts = _WholeTexts(self.short_texts, constants)
        self._hash = hash(frozenset(self.short_texts.items()))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        # `Mapping` would raise and catch an exception for each name that is absent.
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Attributes) and self.short_texts == other.short_texts)

    def __repr__(self) -> str:
        return f"Attributes({dict(self.short_texts)!r})"


NO_ATTRIBUTES = Attributes({}, {})
