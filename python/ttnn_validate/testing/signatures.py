"""Parses one argument of a recorded aten call, such as `Tensor<[1, 32]> self = ?`."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import torch

from ..ir.syntax import split_list
from ..model.errors import InputError
from ..model.limits import MAX_RANK

MAX_ELEMENTS = 1 << 31
_LONGEST_ARGUMENT = 10_000
_ARGUMENT = re.compile(r"\s*(?P<type>[\w\[\]]+)(?:<(?P<detail>.*)>)?\s+(?P<name>\w+)\s*=(?P<value>.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>\d{1,30})|(?:\d+\.\d*|\.\d+|\d+)(?:e[-+]?\d+)?|inf|nan)", re.ASCII)
_SHAPE = re.compile(r"\[\s*(\d{1,12}\s*(,\s*\d{1,12}\s*)*)?\]", re.ASCII)
_SYMBOL = re.compile(r"\b[su]\d+\b")
_WORDS = MappingProxyType({"True": True, "False": False, "None": None})
_NO_VALUE = ("", "?", "None")


@dataclass(frozen=True)
class Blank:
    """A tensor of which only the shape is known."""

    shape: tuple[int, ...]


def parse_argument(text: str) -> tuple[str, Any]:
    """The name and the value, with a `Blank` for each tensor. Raises `InputError`."""
    found = _ARGUMENT.fullmatch(text) if len(text) <= _LONGEST_ARGUMENT else None
    if not found:
        raise InputError(f"{text[:100]!r} is not of the form 'TYPE NAME = VALUE'")
    try:
        return found["name"], _value(found["type"], found["detail"], found["value"].strip())
    except ValueError as error:
        raise InputError(f"in {text[:200]!r}: {error}") from None


def _value(type: str, detail: str | None, text: str) -> Any:
    """The value of an argument that is written `type<detail> name = text`. Raises ValueError."""
    optional = type.startswith("Optional[")
    if optional:
        type = type.removeprefix("Optional[")[:-1]
    if type == "Tensor" and detail:
        # The text is only the name of the op that made it.
        return _blank(detail)
    if text in _NO_VALUE:
        if detail:
            return _literal(detail)
        if optional:
            return None
        if type == "Tensor":
            raise ValueError("the tensor's shape was not recorded")
        raise ValueError("its value was not recorded")
    if type in ("str", "Device"):
        return text.strip("'\"")
    if type.startswith("List["):
        return _list(text, of_tensors="Tensor" in type)
    return _literal(text)


def _list(text: str, of_tensors: bool) -> list[Any]:
    if not (text.startswith("[") and text.endswith("]")):
        raise ValueError(f"{text} is not a list")
    values = []
    for item in split_list(text[1:-1]):
        if of_tensors and item.startswith("<"):
            values.append(_blank(item[1:-1]))
        else:
            values.append(_literal(item))
    return values


def _blank(text: str) -> Blank:
    _refuse_symbols(text)
    if not _SHAPE.fullmatch(text):
        raise ValueError(f"{text} is not a shape")
    shape = tuple(int(size) for size in re.findall(r"\d+", text))
    # An empty axis must not excuse the size of the others.
    elements = math.prod(max(size, 1) for size in shape)
    if len(shape) > MAX_RANK or elements > MAX_ELEMENTS:
        raise ValueError(f"a tensor may have {MAX_RANK} dimensions and {MAX_ELEMENTS:,} elements")
    return Blank(shape)


def _literal(text: str) -> Any:
    _refuse_symbols(text)
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return int(text) if number["whole"] else float(text)
    if text.startswith("torch."):
        named = vars(torch).get(text.removeprefix("torch."))
        if isinstance(named, torch.dtype | torch.layout | torch.memory_format):
            return named
    raise ValueError(f"{text} is not a literal value")


def _refuse_symbols(text: str) -> None:
    if symbol := _SYMBOL.search(text):
        raise ValueError(f"the size {symbol[0]} is symbolic; put a number in its place")
