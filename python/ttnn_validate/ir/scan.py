"""One pass over a module's text for what MLIR does not keep: where each op stands, its properties, and the aliases."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..model.errors import ParseError
from ..model.limits import MAX_NESTING, MAX_OPS
from .syntax import COMMENT, STRING, brace_end, bracket_end

_RESULTS = r"%[\w$.-]+(?::\d+)?(?:\s*,\s*%[\w$.-]+(?::\d+)?)*\s*=\s*"
# Ops in custom syntax that can stand without results, and so cannot be told from other words by their shape.
_STATEMENTS = (
    r"return|call|func\.(?:return|call|func)|sdy\.mesh|tt(?:nn|ir)\.(?:tt_lang_op|d2m_subgraph|to_layout)"
    r"|ttcore\.(?:device_module|cpu_module|device|global|[gs]et_key_value|load_cached)"
)
_TOKEN = re.compile(
    rf"""(?=[%"{{}}/#!rcfts])(?:
     (?:{_RESULTS})?"(?P<generic>[\w$]+\.[\w$.]+)"\s*\((?=\s*[%)])[^()]*\)(?P<properties>\s*<\{{)?
    |{_RESULTS}(?P<custom>[A-Za-z_][\w$.]*)
    |(?<![\w$.@#!%^-])(?P<statement>{_STATEMENTS})(?![\w$.])(?!\s*=)
    |(?P<alias>[#!][A-Za-z_][\w$-]*)\s*=\s*
    |(?P<metadata>\{{-\#)
    |(?P<brace>[{{}}])
    |{STRING}|{COMMENT})""",
    re.VERBOSE,
)
_ALIAS_BOUNDARY = re.compile(rf"{STRING}|{COMMENT}|\n|[<(\[{{]")
_SIMPLE_ALIAS = re.compile(r"(?:loc\((?:\"[^\"\\\n]*\"[:\d]*)?(?:\(#\w+\))?\))(?=\n)")
_RESOURCE = re.compile(rf'({STRING}|[\w$.]+)\s*:\s*"0x([0-9A-Fa-f]*)"')
_NOT_BRACKETS = re.compile(rf"{STRING}|{COMMENT}|->|>=")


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
                close = brace_end(text, position - 1)
                properties, position = (position, close - 1), close
            name, custom_end = name if "." in name else f"func.{name}", None if token["generic"] else position
            found.sites.append(Site(name, counted, line, depth, custom_end, properties))
            if len(found.sites) > MAX_OPS:
                raise ParseError(f"the module has more than {MAX_OPS:,} ops", line)
        elif token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
        elif token["alias"] and depth == 0:
            position = _alias_end(text, position)
            found.aliases[token["alias"]] = text[token.end() : position].strip()
            found.alias_ends[token["alias"]] = position
        elif token["metadata"]:
            for key, blob in _RESOURCE.findall(text, position):
                # A blob begins with its alignment, in four bytes.
                found.resources[key] = blob[8:]
            break
    return found


def check_nesting(text: str) -> None:
    """MLIR's parser recurses without a limit, and would overflow its stack."""
    brackets = _NOT_BRACKETS.sub("", text).encode(errors="replace").translate(*_bracket_steps())
    if brackets and np.frombuffer(brackets, np.int8).cumsum(dtype=np.int32).max() > MAX_NESTING:
        raise ParseError(f"brackets nest deeper than {MAX_NESTING}")


def _bracket_steps() -> tuple[bytes, bytes]:
    """Arguments for `bytes.translate` that turn openers into 1 and closers into -1, and drop the rest."""
    table = bytes.maketrans(b"<([{>)]}", b"\x01\x01\x01\x01\xff\xff\xff\xff")
    return table, bytes(byte for byte in range(256) if byte not in b"<([{>)]}")


def _alias_end(text: str, position: int) -> int:
    if simple := _SIMPLE_ALIAS.match(text, position):
        return simple.end()
    while token := _ALIAS_BOUNDARY.search(text, position):
        if token[0] == "\n" or token[0].startswith("//"):
            return token.start()
        position = token.end() if token[0].startswith('"') else bracket_end(text, token.start())
    return len(text)
