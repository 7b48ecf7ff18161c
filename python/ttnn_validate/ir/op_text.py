"""Takes one op's text apart, so that the editor can change one part and leave the others as they are."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .scan import Site
from .syntax import STRING, SYMBOL, VALUE_NAME, Cursor, list_spans

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class OpText:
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
    """Generic ops, `return`, `call` and `ttcore.load_cached`: all that a TTNN function holds."""
    cursor = Cursor(text, site.start)
    declared = cursor.take(r"%[^=]*?(?=\s*=)")
    cursor.take("=")
    cursor.take(rf"{STRING}|[\w$.]+")
    operands_start = cursor.position
    cursor.take(SYMBOL)
    has_operands = cursor.group("(") or cursor.values()
    operands = [match.span() for match in re.compile(VALUE_NAME).finditer(text, operands_start, cursor.position)]
    properties, attributes = _group_span(cursor, "<"), _group_span(cursor, "{")
    operand_types: list[Span] = []
    result_types: list[Span] = []
    if has_operands and cursor.take(":"):
        operand_types = _type_spans(cursor)
        result_types = _type_spans(cursor) if cursor.take("->") else []
    if cursor.take(r"loc(?=\s*\()"):
        cursor.group("(")
    return OpText(
        (site.start, site.start + len(declared)),
        _result_names(declared),
        operands,
        properties,
        attributes,
        operand_types,
        result_types,
        cursor.position,
    )


def _result_names(declared: str) -> list[str]:
    names = []
    for name, size in re.findall(r"(%[\w$.-]+)(?:\s*:\s*(\d+))?", declared):
        names += [f"{name}#{index}" for index in range(int(size))] if size else [name]
    return names


def _group_span(cursor: Cursor, opener: str) -> Span:
    start = cursor.position
    cursor.group(opener)
    return start, cursor.position


def _type_spans(cursor: Cursor) -> list[Span]:
    start = cursor.position
    if listed := cursor.group("("):
        return list_spans(cursor.text, cursor.position - len(listed) + 1, cursor.position - 1)
    cursor.types()
    return list_spans(cursor.text, start, cursor.position)
