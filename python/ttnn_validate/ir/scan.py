"""One pass over a module's text for what MLIR does not keep: where each op stands, its properties, and the aliases."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..model.errors import ParseError
from ..model.limits import MAX_NESTING, MAX_OPERATORS, MAX_OPS
from .syntax import COMMENT, STRING, Cursor, brace_end

KERNEL_MARK = "ttkernel.thread"
"""The attribute of a function that is a kernel."""

_RESULT = r"%[\w$.-]+(?:\s*:\s*\d+)?"
_RESULTS = rf"{_RESULT}(?:\s*,\s*{_RESULT})*\s*=\s*"
# Ops in custom syntax that can stand without results, and so cannot be told from other words by their shape.
_STATEMENTS = (
    r"return|call|func\.(?:return|call|func)|sdy\.mesh|tt(?:nn|ir)\.(?:tt_lang_op|d2m_subgraph|to_layout)"
    r"|ttcore\.(?:device_module|cpu_module|device|global|[gs]et_key_value|load_cached)"
)
_SIMPLE_ALIAS = re.compile(r'loc\((?:"[^"\\\n]*"[:\d]*)?(?:\(\#\w+\))?\)')
# What ends most ops that a compiler prints. Taking it in the same match spares a search through it.
_PLAIN_TYPES = r'\([^()"{}/=%\n]*\)'
_PLAIN_ENDING = rf'\ :\ {_PLAIN_TYPES}\ ->\ (?:{_PLAIN_TYPES}|tensor<[^<>"{{}}/=%\n]*>)?(?:\ loc\(\#\w+\))?'
_TOKEN = re.compile(
    rf"""(?=[%"{{}}/#!rcfts])(?:
     (?:{_RESULTS})?"(?P<generic>[\w$]+\.[\w$.]+)"\s*\((?=\s*[%)])[^()]*\)
        (?:(?:\ <\{{(?P<plain_properties>[^{{}}"/]*)\}}>)?{_PLAIN_ENDING}|(?P<properties>\s*<\s*\{{?))?
    |{_RESULTS}(?P<custom>[A-Za-z_][\w$.]*)
    |(?<![\w$.@#!%^-])(?P<statement>{_STATEMENTS})(?![\w$.])(?!\s*=)
    |(?P<alias>[#!][A-Za-z_][\w$-]*)\s*=\s*(?P<simple_value>{_SIMPLE_ALIAS.pattern})?
    |(?P<metadata>\{{-\#)
    |(?P<brace>[{{}}])
    |{STRING}|{COMMENT})""",
    re.VERBOSE,
)
_RESOURCE = re.compile(rf'({STRING}|[\w$.]+)\s*:\s*"0x([0-9A-Fa-f]*)"')
_NOT_BRACKETS = re.compile(rf"{STRING}|{COMMENT}|->|>=")
_METADATA_END = re.compile(rf"{STRING}|(?P<end>#-\}})")
_ALIGNMENT_DIGITS = 8
"""A blob begins with its alignment, in four bytes."""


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
    """What one pass over a module's text finds."""

    sites: list[Site]
    aliases: dict[str, str]
    alias_ends: dict[str, int]
    """Where the definition of each alias ends."""
    resources: dict[str, tuple[int, int]]
    """Where the hexadecimal digits of each `dense_resource` stand."""
    brace_ends: dict[int, int]
    """For the position of each brace outside properties and aliases, the position just past its partner."""


def scan(text: str) -> Scan:
    """Finds the ops, aliases and resources. Comments inside an op hide its parts, so remove those first."""
    found = Scan(sites=[], aliases={}, alias_ends={}, resources={}, brace_ends={})
    position = 0
    depth = 0
    open_braces = []
    line = 1
    lines_counted_to = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        name = token["generic"] or token["custom"] or token["statement"]
        if name:
            start = token.start()
            line += text.count("\n", lines_counted_to, start)
            lines_counted_to = start
            properties = None
            if token["plain_properties"] is not None:
                properties = token.span("plain_properties")
            elif token["properties"]:
                if not token["properties"].endswith("{"):
                    raise ParseError(f"the properties of '{name}' must be written in place, as <{{...}}>", line)
                close = brace_end(text, position - 1)
                properties = (position, close - 1)
                position = close
            if "." not in name:
                name = f"func.{name}"
            custom_end = None if token["generic"] else position
            found.sites.append(Site(name, start, line, depth=depth, custom_end=custom_end, properties=properties))
            if len(found.sites) > MAX_OPS:
                raise ParseError(f"the module has more than {MAX_OPS:,} ops", line)
        elif token["brace"] == "{":
            depth += 1
            open_braces.append(token.start())
        elif token["brace"]:
            depth -= 1
            if open_braces:
                found.brace_ends[open_braces.pop()] = position
        elif token["alias"] and depth == 0:
            value = token["simple_value"]
            if not value:
                position = alias_end(text, position)
                value = text[token.end() : position].strip()
            found.aliases[token["alias"]] = value
            found.alias_ends[token["alias"]] = position
        elif token["metadata"]:
            end = _metadata_end(text, position)
            for resource in _RESOURCE.finditer(text, position, end):
                blob_start, blob_end = resource.span(2)
                found.resources[resource[1]] = (min(blob_start + _ALIGNMENT_DIGITS, blob_end), blob_end)
            position = end
    return found


def _metadata_end(text: str, position: int) -> int:
    for mark in _METADATA_END.finditer(text, position):
        if mark["end"]:
            return mark.end()
    return len(text)


def check_nesting(text: str) -> None:
    """Refuses text that would overflow the stack of MLIR's parser, which recurses at each bracket and operator."""
    bare = _NOT_BRACKETS.sub("", text).encode(errors="replace")
    if _deepest_nesting(bare) > MAX_NESTING:
        raise ParseError(f"brackets nest deeper than {MAX_NESTING}")
    if b"+" * (MAX_OPERATORS + 1) in _operators(bare):
        raise ParseError(f"an expression has more than {MAX_OPERATORS:,} operators")


def _operators(bare: bytes) -> bytes:
    """A plus for each affine operator, and a comma for each character that no affine expression holds."""
    spelled = bare.replace(b"mod", b"+").replace(b"div", b"+")
    table = bytes.maketrans(b"-*=:{}", b"++,,,,")
    return spelled.translate(table, _all_bytes_but(b"+-*,=:{}"))


def _deepest_nesting(bare: bytes) -> int:
    # As signed bytes, openers become 1 and closers -1. The rest is dropped.
    table = bytes.maketrans(b"<([{>)]}", b"\x01\x01\x01\x01\xff\xff\xff\xff")
    steps = bare.translate(table, _all_bytes_but(b"<([{>)]}"))
    depths = np.frombuffer(steps, np.int8).cumsum(dtype=np.int32)
    return int(depths.max(initial=0))


def _all_bytes_but(kept: bytes) -> bytes:
    return bytes(byte for byte in range(256) if byte not in kept)


def alias_end(text: str, position: int) -> int:
    """Where the value of an alias ends, given where it starts."""
    simple = _SIMPLE_ALIAS.match(text, position)
    if simple:
        return simple.end()
    cursor = Cursor(text, position)
    cursor.skip_attribute()
    return cursor.position
