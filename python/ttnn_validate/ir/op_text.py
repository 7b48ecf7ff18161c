"""Takes one op's text apart, so that the editor can change one part and leave the others as they are."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .scan import Site
from .syntax import STRING, SYMBOL, VALUE_NAME, Cursor, list_spans

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class OpText:
    """Where each part of one op stands in the module's text."""

    results: Span
    result_names: list[str]
    operands: list[Span]
    properties: Span
    """With the space before them and their brackets; empty where they would go if there are none."""
    attributes: Span
    operand_types: list[Span]
    result_types: list[Span]
    end: int


def read_op_text(text: str, site: Site) -> OpText:
    """Reads a generic op, `return`, `call` or `ttcore.load_cached`, which is all that a TTNN function holds."""
    cursor = Cursor(text, site.start)
    declared = cursor.take(r"%[^=]*?(?=\s*=)")
    cursor.take("=")
    cursor.take(rf"{STRING}|[\w$.]+")
    operands_start = cursor.position
    cursor.take(SYMBOL)
    has_operands = cursor.group("(") or cursor.values()
    operands = [match.span() for match in re.compile(VALUE_NAME).finditer(text, operands_start, cursor.position)]
    properties = _group_span(cursor, "<")
    attributes = _group_span(cursor, "{")
    operand_types: list[Span] = []
    result_types: list[Span] = []
    if has_operands and cursor.take(":"):
        operand_types = _type_spans(cursor)
        if cursor.take("->"):
            result_types = _type_spans(cursor)
    if cursor.take(r"loc(?=\s*\()"):
        cursor.group("(")
    return OpText(
        results=(site.start, site.start + len(declared)),
        result_names=_result_names(declared),
        operands=operands,
        properties=properties,
        attributes=attributes,
        operand_types=operand_types,
        result_types=result_types,
        end=cursor.position,
    )


def _result_names(declared: str) -> list[str]:
    names = []
    for name, size in re.findall(r"(%[\w$.-]+)(?:\s*:\s*(\d+))?", declared):
        if size:
            names += [f"{name}#{index}" for index in range(int(size))]
        else:
            names.append(name)
    return names


def _group_span(cursor: Cursor, opener: str) -> Span:
    start = cursor.position
    cursor.group(opener)
    return start, cursor.position


def _type_spans(cursor: Cursor) -> list[Span]:
    start = cursor.position
    listed = cursor.group("(")
    if listed:
        return list_spans(cursor.text, cursor.position - len(listed) + 1, cursor.position - 1)
    cursor.types()
    return list_spans(cursor.text, start, cursor.position)
