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
_LONGEST = 10_000
_ARGUMENT = re.compile(r"\s*(?P<type>[\w\[\]]+)(?:<(?P<detail>.*)>)?\s+(?P<name>\w+)\s*=(?P<value>.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>\d{1,30})|(?:\d+\.\d*|\.\d+|\d+)(?:e[-+]?\d+)?|inf|nan)", re.ASCII)
_SYMBOL = re.compile(r"\b[su]\d+\b")
_WORDS = MappingProxyType({"True": True, "False": False, "None": None})
_UNKNOWN = ("", "?")


@dataclass(frozen=True)
class Blank:
    """A tensor of which only the shape is known."""

    shape: tuple[int, ...]


def parse_argument(text: str) -> tuple[str, Any]:
    """The name and the value, with a `Blank` for each tensor. Raises `InputError`."""
    found = _ARGUMENT.fullmatch(text) if len(text) <= _LONGEST else None
    if not found:
        raise InputError(f"{text[:100]!r} is not of the form 'TYPE NAME = VALUE'")
    try:
        return found["name"], _value(found["type"], found["detail"], found["value"].strip())
    except ValueError as error:
        raise InputError(f"in {text[:200]!r}: {error}") from None


def _value(type: str, detail: str | None, text: str) -> Any:
    optional = type.startswith("Optional[")
    type = type[len("Optional[") : -1] if optional else type
    if type == "Tensor" and detail:
        # What follows is only the name of the op that made it.
        return _blank(detail)
    if text in _UNKNOWN or text == "None":
        if detail:
            return _literal(detail)
        if type == "Tensor" and not optional:
            raise ValueError("the tensor's shape was not recorded")
        if not optional:
            raise ValueError("its value was not recorded")
        return None
    if type in ("str", "Device"):
        return text.strip("'\"")
    if not type.startswith("List["):
        return _literal(text)
    if not (text.startswith("[") and text.endswith("]")):
        raise ValueError(f"{text} is not a list")
    items = split_list(text[1:-1])
    return [_blank(item[1:-1]) if "Tensor" in type and item.startswith("<") else _literal(item) for item in items]


def _blank(text: str) -> Blank:
    _refuse_symbols(text)
    if not re.fullmatch(r"\[\s*(\d{1,12}\s*(,\s*\d{1,12}\s*)*)?\]", text, re.ASCII):
        raise ValueError(f"{text} is not a shape")
    shape = tuple(map(int, re.findall(r"\d+", text)))
    if len(shape) > MAX_RANK or math.prod(size or 1 for size in shape) > MAX_ELEMENTS:
        raise ValueError(f"a tensor may have {MAX_RANK} dimensions and {MAX_ELEMENTS:,} elements")
    return Blank(shape)


def _literal(text: str) -> Any:
    _refuse_symbols(text)
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return int(text) if number["whole"] else float(text)
    named = vars(torch).get(text.removeprefix("torch.")) if text.startswith("torch.") else None
    if isinstance(named, torch.dtype | torch.layout | torch.memory_format):
        return named
    raise ValueError(f"{text} is not a literal value")


def _refuse_symbols(text: str) -> None:
    if symbol := _SYMBOL.search(text):
        raise ValueError(f"the size {symbol[0]} is symbolic; put a number in its place")
