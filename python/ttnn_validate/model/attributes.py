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

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .types import TensorType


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


@dataclass(frozen=True, slots=True)
class Dense:
    """A constant tensor, still as text."""

    literal: str | None
    """What stands between the angle brackets. None if the printer elided it."""
    type: TensorType


@dataclass(frozen=True, slots=True)
class Raw:
    """An attribute of no form that is known here."""

    text: str


class Attributes(Mapping[str, Any]):
    """An op's properties and attributes together. Each keeps its text, which decides equality."""

    __slots__ = ("_hash", "_values", "texts")

    def __init__(self, texts: Mapping[str, str], values: Mapping[str, Any]) -> None:
        self.texts = texts
        self._values = values
        self._hash = hash(frozenset(texts.items()))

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
        return self is other or (isinstance(other, Attributes) and self.texts == other.texts)

    def __repr__(self) -> str:
        return f"Attributes({dict(self.texts)!r})"


NO_ATTRIBUTES = Attributes({}, {})
