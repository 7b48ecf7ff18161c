"""Brings the few tt ops that have their own syntax into generic form, which MLIR parses without their dialect.

Every op stays on its line, so that MLIR's errors point into the user's file.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

from .scan import Scan
from .syntax import SYMBOL, Cursor, brace_end, quote, split_list

_MODULES = ("ttcore.device_module", "ttcore.cpu_module")
_KERNEL_MARK = "ttkernel.thread"
_ATTRIBUTES = re.compile(r"\battributes\s*(?=\{)")


class _Generic(NamedTuple):
    operands: str = ""
    attributes: tuple[str, ...] = ()
    type: str = "() -> ()"


def generic_text(text: str, scan: Scan) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(_replacements(text, scan)):
        if start >= position:
            lost_lines = text.count("\n", start, end) - replacement.count("\n")
            pieces += [text[position:start], replacement, "\n" * lost_lines]
            position = end
    return _with_buffer_types_inline("".join([*pieces, text[position:]]), scan.aliases)


def _with_buffer_types_inline(text: str, aliases: Mapping[str, str]) -> str:
    """MLIR compares unknown attributes as text, so a layout with `#dram` would differ from one that spells it out."""
    buffers = {name: value for name, value in aliases.items() if value.startswith("#ttnn.buffer_type<")}
    if not buffers:
        return text
    return re.sub(rf"({'|'.join(map(re.escape, buffers))})(?=\s*[>,])", lambda use: buffers[use[1]], text)


def _replacements(text: str, scan: Scan) -> Iterator[tuple[int, int, str]]:
    if _KERNEL_MARK in text:
        yield from _kernel_bodies(text, scan)
    for site in scan.sites:
        if site.custom_end is None:
            continue
        start, cursor = site.custom_end - len(site.name), Cursor(text, site.custom_end)
        if site.name in _MODULES:
            attributes = cursor.group("{").replace("\n", " ") if cursor.take("attributes") else ""
            yield start, cursor.position, f'"{site.name}"() ('
            close = brace_end(text, cursor.position)
            yield close, close, f") {attributes} : () -> ()"
        elif read := _READERS.get(site.name):
            op = read(cursor)
            attributes = ", ".join(attribute for attribute in op.attributes if attribute.strip())
            yield start, cursor.position, f'"{site.name}"({op.operands}) {{{attributes}}} : {op.type}'


def _kernel_bodies(text: str, scan: Scan) -> Iterator[tuple[int, int, str]]:
    """They are in dialects whose syntax is unknown here, or changes with MLIR's version, and are never run."""
    for site, following in pairwise(scan.sites):
        header = site.name == "func.func" and site.custom_end and _ATTRIBUTES.search(text, site.start, following.start)
        if header and following.depth > site.depth:
            cursor = Cursor(text, header.end())
            if _KERNEL_MARK in cursor.group("{"):
                yield cursor.position, brace_end(text, cursor.position), " { return }"


def _symbol_name(cursor: Cursor) -> str:
    name = cursor.take(SYMBOL)[1:]
    return "sym_name = " + (name if name.startswith('"') else quote(name))


def _dictionary(cursor: Cursor) -> str:
    """The attribute dictionary, and the colon after it."""
    body = cursor.group("{")[1:-1]
    cursor.take(":")
    return body


def _definition(attribute: str, prefix: str) -> Callable[[Cursor], _Generic]:
    def read(cursor: Cursor) -> _Generic:
        name = _symbol_name(cursor)
        cursor.take("=")
        value = (cursor.take(r"#[\w$.]+") or prefix) + cursor.group("<")
        return _Generic(attributes=(name, f"{attribute} = {value}", _dictionary(cursor)))

    return read


def _global(cursor: Cursor) -> _Generic:
    name = _symbol_name(cursor)
    cursor.take("=")
    type, index = cursor.type(), cursor.group("[")[1:-1]
    return _Generic(attributes=(name, f"type = {type}", index and f"index = {index}", _dictionary(cursor)))


def _get_global(cursor: Cursor) -> _Generic:
    return _Generic("", (_symbol_name(cursor), _dictionary(cursor)), f"() -> {cursor.type()}")


def _load_cached(cursor: Cursor) -> _Generic:
    callee, _, operands = cursor.group("(")[1:-1].rpartition("[")
    attributes = (f"callee = {callee.strip().rstrip(',')}", _dictionary(cursor))
    return _Generic(operands.strip().rstrip("]"), attributes, cursor.function_type())


def _tuple(cursor: Cursor) -> _Generic:
    operands, attributes, type = cursor.values(), _dictionary(cursor), cursor.type()
    return _Generic(operands, (attributes,), f"({type[len('tuple<') : -1]}) -> {type}")


def _subscript(attribute: str) -> Callable[[Cursor], _Generic]:
    def read(cursor: Cursor) -> _Generic:
        operand, key = cursor.values(), cursor.group("[")[1:-1]
        return _Generic(operand, (f"{attribute} = {key}", _dictionary(cursor)), cursor.function_type())

    return read


def _set_key_value(cursor: Cursor) -> _Generic:
    dictionary, key = cursor.values(), cursor.group("[")[1:-1]
    cursor.take("=")
    operands = f"{dictionary}, {cursor.values()}"
    return _Generic(operands, (f"key = {key}", _dictionary(cursor)), f"({', '.join(cursor.types())}) -> ()")


def _subgraph(cursor: Cursor) -> _Generic:
    callee = cursor.take(SYMBOL)
    operands: list[str] = []
    types: list[str] = []
    while cursor.take("ins|outs"):
        names, _, listed = cursor.group("(")[1:-1].partition(":")
        operands += split_list(names)
        types += split_list(listed)
    attributes = (f"d2m_func = {callee}", cursor.group("{")[1:-1])
    results = ", ".join(cursor.types()) if cursor.take(":") else ""
    return _Generic(", ".join(operands), attributes, f"({', '.join(types)}) -> ({results})")


def _plain_call(cursor: Cursor) -> _Generic:
    return _Generic(cursor.group("(")[1:-1], (_dictionary(cursor),), cursor.function_type())


def _trace(cursor: Cursor) -> _Generic:
    """Of older releases: `(%device, queue, blocking, @callee, [%inputs])`."""
    items = split_list(cursor.group("(")[1:-1])
    if len(items) != 5:
        return _Generic(", ".join(items))
    attributes, type = (f"callee = {items[3]}", _dictionary(cursor)), cursor.function_type()
    # Its type leaves the device out, and so may we.
    return _Generic(items[4][1:-1], attributes, type)


def _empty(cursor: Cursor) -> _Generic:
    cursor.group("(")
    return _Generic("", (_dictionary(cursor),), f"() -> {cursor.type()}")


def _to_layout(cursor: Cursor) -> _Generic:
    operands, attributes, source = cursor.values(), _dictionary(cursor), cursor.type()
    cursor.take("into")
    target = cursor.type()
    if cursor.take(r"hostInfo\s*="):
        cursor.take(r"#[\w$.]+")
        cursor.group("<")
    attributes = attributes or cursor.group("{")[1:-1]
    return _Generic(operands, (attributes,), f"({source}, {target}) -> ({cursor.take('->') and cursor.type()})")


def _cast(cursor: Cursor) -> _Generic:
    operand, attributes, source = cursor.values(), _dictionary(cursor), cursor.type()
    cursor.take("->")
    return _Generic(operand, (attributes,), f"({source}) -> {cursor.type()}")


_READERS: Mapping[str, Callable[[Cursor], _Generic]] = MappingProxyType(
    {
        "sdy.mesh": _definition("mesh", "#sdy.mesh"),
        "ttcore.device": _definition("device_attr", "#ttcore.device"),
        "ttcore.get_global": _get_global,
        "ttcore.get_key_value": _subscript("key"),
        "ttcore.get_tuple_element": _subscript("index"),
        "ttcore.global": _global,
        "ttcore.load_cached": _load_cached,
        "ttcore.set_key_value": _set_key_value,
        "ttcore.tuple": _tuple,
        "ttir.empty": _empty,
        "ttir.to_layout": _to_layout,
        "ttir.tt_lang_op": _plain_call,
        "ttir.ttnn_metal_layout_cast": _cast,
        "ttnn.d2m_subgraph": _subgraph,
        "ttnn.trace": _trace,
        "ttnn.tt_lang_op": _plain_call,
    }
)
