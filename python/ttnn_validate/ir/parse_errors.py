"""Turns MLIR's refusal of a text into a message that names the cause."""

from __future__ import annotations

import re
from typing import Any

from ..model.errors import ParseError
from .syntax import STRING

_UNDEFINED_ALIAS = re.compile(r"undefined symbol alias id '(.*)'")
# What --mlir-pretty-debuginfo leaves at the end of an op's line, where `loc(...)` belongs.
_PRETTY_LOCATION = re.compile(
    rf'[>}})] (?:\[unknown\]|[^\s"()]+:\d+:\d+|{STRING}(?:\([^\n]*\))?|#loc\d*) *$', re.MULTILINE
)
# How much of a long message is kept, at its start and at its end.
_MESSAGE_HEAD = 400
_MESSAGE_TAIL = 200
_LONGEST_LOCATION = 200


def undefined_alias(name: str) -> str:
    return (
        f"the alias {name} is used but not defined; "
        f"paste its line '{name} = ...' above, or print the IR with --mlir-print-local-scope"
    )


def parse_error(error: Any, code: str) -> ParseError:
    """Our error for the `MLIRError` that parsing `code` raised."""
    pretty = None if "loc(" in code else _PRETTY_LOCATION.search(code)
    if pretty:
        cause = "this IR has pretty debug info, which MLIR cannot read back; print it without --mlir-pretty-debuginfo"
        return ParseError(cause, code.count("\n", 0, pretty.start()) + 1)
    try:
        diagnostic = error.error_diagnostics[0]
        message = diagnostic.message
        location = str(diagnostic.location)
    except (IndexError, UnicodeDecodeError):
        return ParseError("MLIR cannot parse this text")
    if len(message) > _MESSAGE_HEAD + _MESSAGE_TAIL:
        message = f"{message[:_MESSAGE_HEAD]} ... {message[-_MESSAGE_TAIL:]}"
    alias = _UNDEFINED_ALIAS.fullmatch(message)
    if alias:
        sigil = "#" if f"#{alias[1]}" in code else "!"
        message = undefined_alias(sigil + alias[1])
    # The verifier reports at an op's own location, which is not a place in this text.
    file, *position = location.removesuffix(")").split(":")
    if file == 'loc("-"' and len(position) == 2 and " op " not in message:
        return ParseError(message, *map(int, position))
    return ParseError(f"{message} (at {location[:_LONGEST_LOCATION]})")
