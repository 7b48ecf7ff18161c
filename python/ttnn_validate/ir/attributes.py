"""Parses attribute text into the data that `model.attributes` describes.

The tt dialects are not registered, so MLIR hands their attributes over as text. The parser is total: what it does not
understand becomes `Raw`, and whoever needs that attribute then reports it.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..model.attributes import LONG_LITERAL, Attributes, Dense, HexLiteral, Raw, Struct, Symbol
from ..model.errors import InputError
from ..model.limits import MAX_NESTING
from ..model.types import TensorType
from .syntax import STRING, SYMBOL, bracket_end, identifier, split_list, unquote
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
# For a float that is spelled by its bits: the format for `struct`, its size in bytes, and the bits to shift by.
_FLOAT_BITS = {"f64": (">d", 8, 0), "f32": (">f", 4, 0), "f16": (">e", 2, 0), "bf16": (">f", 4, 16)}
_TYPE_KEYWORDS = frozenset({"tensor", "memref", "affine_map", "affine_set", "tuple", "vector"})
_ARRAY_BODY = re.compile(r"<\s*(?P<type>\w+)\s*:?(?P<elements>[^>]*)>")
_INNER_NAME = re.compile(r"<\s*([A-Za-z_]\w*)\s*(?=[^\s>=,])")
_ITEM_BOUNDARY = re.compile(rf"{STRING}|->|[<>(){{}}\[\],]")
_LONG_BODY = re.compile(rf'<"0x([0-9A-Fa-f]{{{LONG_LITERAL},}})">')
_REMEMBERED = 4096
"""A recompile, or the trial of a fix, has nearly the attributes of the module before it."""
_LONGEST_REMEMBERED = 4096
_COLON_BEFORE_TENSOR = re.compile(r"\s*:\s*(?=tensor<)")

_Parsed = tuple[Any, int]
"""A value, and the position just past its text."""


class _Unreadable(Exception):
    """The text is not of a form that this parser knows."""


def parse_attribute(text: str) -> Any:
    """The value may be shared with other modules, and must not be changed."""
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _parsed(text)


@lru_cache(maxsize=_REMEMBERED)
def _remembered(text: str) -> Any:
    return _parsed(text)


def _parsed(text: str) -> Any:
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
        if key:
            entries[_name(key[1])] = item[key.end() :].strip() or "unit"
        else:
            entries[item] = "unit"
    return entries


def join_dictionary(texts: Mapping[str, str]) -> str:
    """The inverse of `split_dictionary`."""
    items = []
    for name, text in texts.items():
        key = identifier(name)
        items.append(key if text == "unit" else f"{key} = {text}")
    return ", ".join(items)


def _name(text: str) -> str:
    """A name that may stand in quotes."""
    return unquote(text) if text.startswith('"') else text


def _value(text: str, position: int, depth: int) -> _Parsed:
    token = _TOKEN.match(text, position)
    if not token or depth > MAX_NESTING:
        raise _Unreadable
    end = token.end()
    if token["string"]:
        return unquote(token["string"]), end
    if token["symbol"]:
        return Symbol(_name(token["symbol"][1:])), end
    if token["dimensions"]:
        return tuple(_number(size, None) for size in token["dimensions"].split("x")), end
    if token["number"]:
        return _number(token["number"], token["number_type"]), end
    if token["open"]:
        return _group(text, token.start("open"), depth)
    word = token["word"]
    if not text.startswith("<", end):
        return _KEYWORDS.get(word, word), end
    if word in ("dense", "dense_resource"):
        return _dense(text, word, end)
    if word in _TYPE_KEYWORDS or word.startswith("!"):
        close = bracket_end(text, end)
        return Raw(text[token.start("word") : close]), close
    if word == "array":
        return _array(text, end)
    return _dialect_attribute(text, end, depth, word=word)


def _array(text: str, start: int) -> _Parsed:
    body = _ARRAY_BODY.match(text, start)
    if not body:
        raise _Unreadable
    return tuple(_element(item, body["type"]) for item in split_list(body["elements"])), body.end()


def _dialect_attribute(text: str, start: int, depth: int, *, word: str) -> _Parsed:
    """`word` is what stands before the angle bracket at `start`."""
    if "." in word:
        return _group(text, start, depth, name=word.partition(".")[2])
    # The other spelling, with the name inside: #ttnn<mesh_shape 1x2>
    inner = _INNER_NAME.match(text, start)
    if inner:
        return _group(text, start, depth, name=inner[1], body=inner.end())
    return _group(text, start, depth)


def _group(text: str, start: int, depth: int, *, name: str = "", body: int | None = None) -> _Parsed:
    """The items between the bracket at `start` and its partner. They begin at `body`, if not right after it."""
    opener = text[start]
    closer = _CLOSER[opener]
    args: list[Any] = []
    fields: dict[str, Any] = {}
    position = _skip_space(text, body or start + 1)
    while not text.startswith(closer, position):
        key = _KEY.match(text, position)
        value, end = _item(text, key.end() if key else position, depth + 1, closer=closer)
        if key:
            fields[_name(key[1])] = value
        elif opener == "{" and isinstance(value, str):
            fields[value] = True
        else:
            args.append(value)
        if end == position:
            raise _Unreadable
        if text.startswith(",", end):
            end += 1
        position = _skip_space(text, end)
    if opener in "([" and not fields:
        return tuple(args), position + 1
    is_one_keyword = len(args) == 1 and not fields and isinstance(args[0], str)
    if is_one_keyword:
        return args[0], position + 1
    return Struct(name, tuple(args), fields), position + 1


def _item(text: str, start: int, depth: int, *, closer: str) -> _Parsed:
    """One value of a group, up to the comma or the bracket after it."""
    try:
        value, end = _value(text, start, depth)
    except _Unreadable:
        pass
    else:
        end = _skip_space(text, end)
        if text.startswith((",", closer), end):
            return value, end
    # An affine map, say. Its neighbours are still worth having.
    end = _item_end(text, start)
    return Raw(text[start:end].strip()), end


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _item_end(text: str, position: int) -> int:
    while token := _ITEM_BOUNDARY.search(text, position):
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
            bits = int(text, 16) << shift
            return float(struct.unpack(format, bits.to_bytes(size, "big"))[0])
        if "0x" in text:
            return int(text, 16)
        is_integer = type not in _FLOAT_BITS and text.lstrip("+-").isdigit()
        return int(text) if is_integer else float(text)
    except (ValueError, OverflowError):
        raise _Unreadable from None


def _dense(text: str, keyword: str, start: int) -> tuple[Dense, int]:
    close = bracket_end(text, start)
    colon = _COLON_BEFORE_TENSOR.match(text, close)
    if not colon:
        raise _Unreadable
    end = bracket_end(text, colon.end() + len("tensor"))
    try:
        type = parse_type(text[colon.end() : end])
    except InputError:
        raise _Unreadable from None
    if not isinstance(type, TensorType):
        raise _Unreadable
    if keyword != "dense":
        return Dense(None, type), end
    long = _LONG_BODY.match(text, start)
    literal = HexLiteral(text, *long.span(1)) if long else text[start + 1 : close - 1].strip()
    return Dense(literal, type), end
