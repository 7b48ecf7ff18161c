"""One pass over a module's text for what MLIR does not keep: where each op stands, its properties, and the aliases."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..model.errors import ParseError
from ..model.limits import MAX_NESTING, MAX_OPERATORS, MAX_OPS
from .syntax import COMMENT, STRING, Cursor, brace_end

_RESULT = r"%[\w$.-]+(?:\s*:\s*\d+)?"
_RESULTS = rf"{_RESULT}(?:\s*,\s*{_RESULT})*\s*=\s*"
# Ops in custom syntax that can stand without results, and so cannot be told from other words by their shape.
_STATEMENTS = (
    r"return|call|func\.(?:return|call|func)|sdy\.mesh|tt(?:nn|ir)\.(?:tt_lang_op|d2m_subgraph|to_layout)"
    r"|ttcore\.(?:device_module|cpu_module|device|global|[gs]et_key_value|load_cached)"
)
_TOKEN = re.compile(
    rf"""(?=[%"{{}}/#!rcfts])(?:
     (?:{_RESULTS})?"(?P<generic>[\w$]+\.[\w$.]+)"\s*\((?=\s*[%)])[^()]*\)(?P<properties>\s*<\s*\{{?)?
    |{_RESULTS}(?P<custom>[A-Za-z_][\w$.]*)
    |(?<![\w$.@#!%^-])(?P<statement>{_STATEMENTS})(?![\w$.])(?!\s*=)
    |(?P<alias>[#!][A-Za-z_][\w$-]*)\s*=\s*
    |(?P<metadata>\{{-\#)
    |(?P<brace>[{{}}])
    |{STRING}|{COMMENT})""",
    re.VERBOSE,
)
_SIMPLE_ALIAS = re.compile(r"loc\((?:\"[^\"\\\n]*\"[:\d]*)?(?:\(#\w+\))?\)")
_RESOURCE = re.compile(rf'({STRING}|[\w$.]+)\s*:\s*"0x([0-9A-Fa-f]*)"')
_NOT_BRACKETS = re.compile(rf"{STRING}|{COMMENT}|->|>=")
_METADATA_END = re.compile(rf"{STRING}|(?P<end>#-\}})")


@dataclass(slots=True)
class Site:
    """Where one op stands in the text."""

    name: str
    start: int
    """Of its results, or of its name if it has none."""
    line: int
    depth: int
    custom_end: int | None
    """Where the name ends, for an op in custom syntax."""
    properties: tuple[int, int] | None
    """What stands between `<{` and `}>`."""


@dataclass(frozen=True, slots=True)
class Scan:
    sites: list[Site]
    aliases: dict[str, str]
    alias_ends: dict[str, int]
    resources: dict[str, str]
    """The hexadecimal bytes of each `dense_resource`."""


def scan(text: str) -> Scan:
    """Comments inside an op hide its parts, so give it `without_comments` wherever those matter."""
    found = Scan([], {}, {}, {})
    position = depth = counted = 0
    line = 1
    while token := _TOKEN.search(text, position):
        position = token.end()
        if name := token["generic"] or token["custom"] or token["statement"]:
            line += text.count("\n", counted, token.start())
            counted = token.start()
            properties = None
            if token["properties"]:
                if not token["properties"].endswith("{"):
                    raise ParseError(f"the properties of '{name}' must be written in place, as <{{...}}>", line)
                close = brace_end(text, position - 1)
                properties, position = (position, close - 1), close
            name, custom_end = name if "." in name else f"func.{name}", None if token["generic"] else position
            found.sites.append(Site(name, counted, line, depth, custom_end, properties))
            if len(found.sites) > MAX_OPS:
                raise ParseError(f"the module has more than {MAX_OPS:,} ops", line)
        elif token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
        elif token["alias"] and depth == 0:
            position = alias_end(text, position)
            found.aliases[token["alias"]] = text[token.end() : position].strip()
            found.alias_ends[token["alias"]] = position
        elif token["metadata"]:
            end = next((mark.end() for mark in _METADATA_END.finditer(text, position) if mark["end"]), len(text))
            for key, blob in _RESOURCE.findall(text, position, end):
                # A blob begins with its alignment, in four bytes.
                found.resources[key] = blob[8:]
            position = end
    return found


def check_nesting(text: str) -> None:
    """MLIR's parser recurses without a limit, at each bracket and each operator, and would overflow its stack."""
    bare = _NOT_BRACKETS.sub("", text).encode(errors="replace")
    brackets = bare.translate(*_bracket_steps())
    if brackets and np.frombuffer(brackets, np.int8).cumsum(dtype=np.int32).max() > MAX_NESTING:
        raise ParseError(f"brackets nest deeper than {MAX_NESTING}")
    if b"+" * (MAX_OPERATORS + 1) in _operators(bare):
        raise ParseError(f"an expression has more than {MAX_OPERATORS:,} operators")


def _operators(bare: bytes) -> bytes:
    """A plus for each affine operator, and a comma for each character that no affine expression holds."""
    spelled = bare.replace(b"mod", b"+").replace(b"div", b"+")
    table = bytes.maketrans(b"-*=:{}", b"++,,,,")
    return spelled.translate(table, bytes(byte for byte in range(256) if byte not in b"+-*,=:{}"))


def _bracket_steps() -> tuple[bytes, bytes]:
    """Arguments for `bytes.translate` that turn openers into 1 and closers into -1, and drop the rest."""
    table = bytes.maketrans(b"<([{>)]}", b"\x01\x01\x01\x01\xff\xff\xff\xff")
    return table, bytes(byte for byte in range(256) if byte not in b"<([{>)]}")


def alias_end(text: str, position: int) -> int:
    """Where the value of an alias ends, given where it starts."""
    if simple := _SIMPLE_ALIAS.match(text, position):
        return simple.end()
    cursor = Cursor(text, position)
    cursor.skip_attribute()
    return cursor.position
