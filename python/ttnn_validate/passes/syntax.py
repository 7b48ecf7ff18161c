"""MLIR's syntax for pass options and textual pipelines, which its bindings parse only for registered passes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from types import MappingProxyType

from ..model.errors import UsageError
from ..model.limits import MAX_NESTING

_PAIRS = MappingProxyType({"{": "}", "(": ")", '"': '"', "'": "'"})
_QUOTES = "\"'"


@dataclass(frozen=True, slots=True)
class Element:
    """`name{options}`, or `name(children)` for a pipeline on ops of that name."""

    name: str
    options: str = ""
    children: tuple[Element, ...] | None = None

    def __str__(self) -> str:
        if self.children is not None:
            return f"{self.name}({','.join(map(str, self.children))})"
        return f"{self.name}{{{self.options}}}" if self.options else self.name


def parse_pipeline(text: str, depth: int = 0) -> tuple[Element, ...]:
    if depth > MAX_NESTING:
        raise UsageError(f"the pass pipeline nests deeper than {MAX_NESTING}")
    return tuple(_element(item, depth) for item in split(text, ","))


def _element(text: str, depth: int) -> Element:
    start = min((text.index(opener) for opener in "{(" if opener in text), default=len(text))
    name = text[:start].strip()
    group = text[start:]
    if len(name.split()) != 1 or (group and not _is_one_group(group)):
        raise UsageError(f"'{text}' is not a pass; write NAME or NAME{{OPTIONS}}, with commas between passes")
    if group.startswith("("):
        return Element(name, children=parse_pipeline(group[1:-1], depth + 1))
    return Element(name, group[1:-1].strip())


def split_options(text: str) -> list[str]:
    """Each `name=value` as written."""
    return split(text, " \t\n")


def read_option(option: str) -> tuple[str, str]:
    """Its name, and its value without quotes or braces; empty if it has none."""
    name, _, value = option.partition("=")
    return name, unwrapped(value)


def unwrapped(value: str) -> str:
    return value[1:-1] if value.startswith(("{", *_QUOTES)) and _is_one_group(value) else value


def split(text: str, separators: str) -> list[str]:
    """At separators outside quotes and brackets. Empty items are dropped."""
    cuts = [position for position in _outermost(text) if text[position] in separators]
    items = (text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True))
    return [item for item in items if item]


def _is_one_group(text: str) -> bool:
    return list(_outermost(text)) == [0]


def _outermost(text: str) -> Iterator[int]:
    """The positions that no quote or bracket encloses. A group counts as its opener."""
    awaited: list[str] = []
    for position, character in enumerate(text):
        if not awaited:
            yield position
        if awaited and character == awaited[-1]:
            awaited.pop()
        elif awaited and awaited[-1] in _QUOTES:
            continue
        elif character in _PAIRS:
            awaited.append(_PAIRS[character])
        elif character in ")}":
            raise UsageError(f"nothing opens the {character} in: {text}")
    if awaited:
        raise UsageError(f"a closing {awaited[-1]} is missing in: {text}")
