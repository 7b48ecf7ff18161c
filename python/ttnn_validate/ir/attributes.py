"""Parses attribute text into the data that `model.attributes` describes.

The tt dialects are not registered, so MLIR hands their attributes over as text. The parser is total: what it does not
understand becomes `Raw`, and whoever needs that attribute then reports it.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from typing import Any

from ..model.attributes import Attributes, Dense, Raw, Struct, Symbol
from ..model.errors import InputError
from ..model.limits import MAX_NESTING
from ..model.types import TensorType
from .syntax import STRING, SYMBOL, bracket_end, quote, split_list, unquote
from .types import parse_type

_KEY = re.compile(rf"\s*({STRING}|[A-Za-z_][\w$.]*)\s*(?:=(?!=)|$)")
_TOKEN = re.compile(
    rf"""\s*(?:(?P<string>{STRING})
    |(?P<symbol>{SYMBOL})
    |(?P<dimensions>\d+(?:x\d+)+\b(?!\s*:\s*b?f\d))
    |(?P<number>[-+]?(?:0x[0-9A-Fa-f]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?))(?:\s*:\s*(?P<number_type>\w+))?
    |(?P<word>[#!]?[A-Za-z_][\w$.]*)
    |(?P<open>[<(\[{{]))""",
    re.VERBOSE | re.ASCII,
)
_SPACE = re.compile(r"\s*")
_CLOSER = {"<": ">", "(": ")", "[": "]", "{": "}"}
_KEYWORDS = {"true": True, "false": False, "unit": True, "none": None}
_FLOAT_BITS = {"f64": (">d", 8, 0), "f32": (">f", 4, 0), "f16": (">e", 2, 0), "bf16": (">f", 4, 16)}
_TYPE_KEYWORDS = frozenset({"tensor", "memref", "affine_map", "affine_set", "tuple", "vector"})


class _Unreadable(Exception):
    pass


def parse_attribute(text: str) -> Any:
    try:
        value, end = _value(text, 0, 0)
    except _Unreadable:
        return Raw(text)
    return value if not text[end:].strip() else Raw(text)


def make_attributes(texts: Mapping[str, str]) -> Attributes:
    """Attributes from the MLIR text of each, as in `{"dim": "1 : si32"}`."""
    return Attributes(dict(texts), {name: parse_attribute(text) for name, text in texts.items()})


def split_dictionary(body: str) -> dict[str, str]:
    """The text of each entry of an attribute dictionary, given without its braces."""
    entries = {}
    for item in split_list(body):
        key = _KEY.match(item)
        if not key:
            entries[item] = "unit"
        else:
            entries[unquote(key[1]) if key[1].startswith('"') else key[1]] = item[key.end() :].strip() or "unit"
    return entries


def join_dictionary(texts: Mapping[str, str]) -> str:
    """The inverse of `split_dictionary`."""
    items = []
    for name, text in texts.items():
        key = name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else quote(name)
        items.append(key if text == "unit" else f"{key} = {text}")
    return ", ".join(items)


def _value(text: str, position: int, depth: int) -> tuple[Any, int]:
    token = _TOKEN.match(text, position)
    if not token or depth > MAX_NESTING:
        raise _Unreadable
    if token["string"]:
        return unquote(token["string"]), token.end()
    if name := token["symbol"]:
        return Symbol(unquote(name[1:]) if name.startswith('@"') else name[1:]), token.end()
    if token["dimensions"]:
        return tuple(_number(size, None) for size in token["dimensions"].split("x")), token.end()
    if token["number"]:
        return _number(token["number"], token["number_type"]), token.end()
    if token["open"]:
        return _group(text, "", token.end() - 1, depth)
    word, end = token["word"], token.end()
    if not text.startswith("<", end):
        return _KEYWORDS.get(word, word), end
    if word in ("dense", "dense_resource"):
        return _dense(text, word, end)
    if word in _TYPE_KEYWORDS or word.startswith("!"):
        return Raw(text[token.start("word") : (close := bracket_end(text, end))]), close
    if word == "array":
        elements = re.compile(r"<\s*(\w+)\s*:?([^>]*)>").match(text, end)
        if not elements:
            raise _Unreadable
        return tuple(_element(item, elements[1]) for item in split_list(elements[2])), elements.end()
    return _dialect_attribute(text, word, end, depth)


def _dialect_attribute(text: str, word: str, start: int, depth: int) -> tuple[Any, int]:
    if "." in word:
        return _group(text, word.partition(".")[2], start, depth)
    # The other spelling, with the name inside: #ttnn<mesh_shape 1x2>
    inner = re.compile(r"<\s*([A-Za-z_]\w*)\s*(?=[^\s>=,])").match(text, start)
    return _group(text, inner[1], start, depth, inner.end()) if inner else _group(text, "", start, depth)


def _group(text: str, name: str, start: int, depth: int, body: int | None = None) -> tuple[Any, int]:
    opener, position = text[start], body or start + 1
    args: list[Any] = []
    fields: dict[str, Any] = {}
    while not text.startswith(_CLOSER[opener], position := _skip_space(text, position)):
        key = _KEY.match(text, position)
        try:
            value, end = _value(text, key.end() if key else position, depth + 1)
        except _Unreadable:
            end = -1
        if end < 0 or text[(end := _skip_space(text, end)) : end + 1] not in (",", _CLOSER[opener]):
            # An affine map, say. Its neighbours are still worth having.
            end = _item_end(text, first := key.end() if key else position)
            value = Raw(text[first:end].strip())
        if key:
            fields[unquote(key[1]) if key[1].startswith('"') else key[1]] = value
        elif opener == "{" and isinstance(value, str):
            fields[value] = True
        else:
            args.append(value)
        if end == position:
            raise _Unreadable
        position = end + text.startswith(",", end)
    if opener in "([" and not fields:
        return tuple(args), position + 1
    if len(args) == 1 and not fields and isinstance(args[0], str):
        return args[0], position + 1
    return Struct(name, tuple(args), fields), position + 1


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _item_end(text: str, position: int) -> int:
    boundary = re.compile(rf"{STRING}|->|[<>(){{}}\[\],]")
    while token := boundary.search(text, position):
        if token[0] in ",>)]}":
            return token.start()
        position = bracket_end(text, token.start()) if token[0] in _CLOSER else token.end()
    raise _Unreadable


def _element(text: str, type: str) -> bool | int | float:
    return text == "true" if text in ("true", "false") else _number(text, type)


def _number(text: str, type: str | None) -> int | float:
    try:
        if "0x" in text and type in _FLOAT_BITS:
            format, size, shift = _FLOAT_BITS[type]
            return float(struct.unpack(format, (int(text, 16) << shift).to_bytes(size, "big"))[0])
        if "0x" in text:
            return int(text, 16)
        return float(text) if type in _FLOAT_BITS or not text.lstrip("+-").isdigit() else int(text)
    except (ValueError, OverflowError):
        raise _Unreadable from None


def _dense(text: str, keyword: str, start: int) -> tuple[Dense, int]:
    close = bracket_end(text, start)
    colon = re.compile(r"\s*:\s*(?=tensor<)").match(text, close)
    if not colon:
        raise _Unreadable
    end = bracket_end(text, colon.end() + len("tensor"))
    try:
        type = parse_type(text[colon.end() : end])
    except InputError:
        raise _Unreadable from None
    if not isinstance(type, TensorType):
        raise _Unreadable
    return Dense(text[start + 1 : close - 1].strip() if keyword == "dense" else None, type), end
