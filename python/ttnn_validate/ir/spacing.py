"""White space and comments, which mean nothing to MLIR and so must mean nothing here."""

from __future__ import annotations

import re

from .syntax import CLOSERS, OPENERS, STRING, bracket_end

_STRING_OR_COMMENT = re.compile(rf"{STRING}|(?P<comment>//[^\n\r]*)")
_DIALECT_BODY = re.compile(rf"{STRING}|(?P<name>[#!][A-Za-z_][\w$.]*)(?=<)")
# MLIR knows quantized types and prints them itself, so each stays as one token.
_TOKEN = re.compile(
    rf"{STRING}|!quant\.uniform<[^<>]*(?:<[^<>]*>[^<>]*)?>|->|[>=]=(?=\s*-?\d)|\d+\.\d*[eE][-+]?\d+"
    rf"|@{STRING}|@[\w$.-]+|[#!]?[\w$.]+|\S"
)
_WORD_OPERATORS = frozenset({"floordiv", "ceildiv", "mod"})
_OPERATORS = frozenset({"=", "==", ">=", "->", "+", "*", *_WORD_OPERATORS})
_ENDS_IN_SIZE = re.compile(r"x?(?:\d+x)*\d+|\?")
_ENDS_IN_TIMES = re.compile(r"x?(?:\d+x)*")
# How many tokens `core_range` stands before the comma of its first corner, and of its second.
_CORNER_DISTANCES = (4, 10)


def without_comments(text: str) -> str:
    """The text with spaces in place of its comments. Everything else keeps its position."""
    pieces: list[str] = []
    copied = 0
    slashes = text.find("//")
    while slashes >= 0:
        line_start = text.rfind("\n", 0, slashes) + 1
        line_end = text.find("\n", slashes)
        if line_end < 0:
            line_end = len(text)
        for token in _STRING_OR_COMMENT.finditer(text, line_start, line_end):
            if token["comment"]:
                pieces += [text[copied : token.start()], " " * len(token[0])]
                copied = token.end()
        slashes = text.find("//", line_end)
    return "".join([*pieces, text[copied:]])


def respaced(text: str) -> str:
    """A type or an attribute without comments, spaced as tt-mlir prints it."""
    tokens = _TOKEN.findall(text)
    pieces = tokens[:1]
    for index in range(1, len(tokens)):
        if _has_space_before(tokens, index):
            pieces.append(" ")
        pieces.append(tokens[index])
    return "".join(pieces)


def with_dialect_bodies_respaced(code: str) -> str:
    """Respace each `#dialect.name<...>` of a module, since MLIR compares them as text. Ops stay on their lines."""
    pieces: list[str] = []
    copied = 0
    position = 0
    while token := _DIALECT_BODY.search(code, position):
        position = token.end()
        if token["name"]:
            position = bracket_end(code, position)
            written = code[token.start() : position]
            pieces += [code[copied : token.start()], respaced(written), "\n" * written.count("\n")]
            copied = position
    return "".join([*pieces, code[copied:]])


def _has_space_before(tokens: list[str], index: int) -> bool:
    left = tokens[index - 1]
    right = tokens[index]
    if left in OPENERS or (left == "*" and right.startswith("x")):
        return False
    if left in _OPERATORS or right in _OPERATORS:
        return True
    if right in CLOSERS or right == ",":
        return False
    if left == ",":
        return not _is_in_core_coordinate(tokens, index - 1)
    if right == "-" and left != ":":
        return _ends_operand(left)
    if left == "-":
        return index > 1 and _ends_operand(tokens[index - 2])
    if right == ":":
        return _introduces_type(tokens, index)
    if left == ":":
        follows_array_type = tokens[max(index - 4, 0) : index - 2] == ["array", "<"]
        return follows_array_type or _introduces_type(tokens, index - 1)
    return right not in OPENERS and not _continues_shape(left, right)


def _ends_operand(token: str) -> bool:
    """Whether a minus after this token subtracts, or else is a sign."""
    return token == ")" or (token[-1].isalnum() and token not in _WORD_OPERATORS)


def _introduces_type(tokens: list[str], colon: int) -> bool:
    """True of `1 : i32`, and not of `array<i1: true>` or `"file":1:2`."""
    following = tokens[colon + 1] if colon + 1 < len(tokens) else "?"
    return (following[0].isalpha() or following[0] == "!") and following not in ("true", "false")


def _is_in_core_coordinate(tokens: list[str], comma: int) -> bool:
    """The corners in `core_range<(0,0), (7,7)>` are printed without a space."""
    if comma < 2 or tokens[comma - 2] != "(":
        return False
    return any(comma >= distance and tokens[comma - distance].endswith("core_range") for distance in _CORNER_DISTANCES)


def _continues_shape(left: str, right: str) -> bool:
    """Whether both are pieces of a shape such as `2 x 3 x f32`."""
    if right.startswith("x"):
        return bool(_ENDS_IN_SIZE.fullmatch(left))
    return bool(_ENDS_IN_TIMES.fullmatch(left))
