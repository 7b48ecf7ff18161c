"""Brings the few tt ops that have their own syntax into generic form, which MLIR parses without their dialect.

Every op stays on its line, so that MLIR's errors point into the user's file.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

from .long_constants import elisions
from .scan import KERNEL_MARK, Scan
from .syntax import SYMBOL, Cursor, brace_end, quote, split_list

_MODULES = ("ttcore.device_module", "ttcore.cpu_module")
_ATTRIBUTES = re.compile(r"\battributes\s*(?=\{)")


class _Generic(NamedTuple):
    """The parts of an op in generic form, as text. Attributes that are empty are left out."""

    operands: str = ""
    attributes: tuple[str, ...] = ()
    type: str = "() -> ()"


def generic_text(text: str, scan: Scan) -> str:
    """The module's text, with those ops rewritten, and kernels' bodies and long constants' digits left out."""
    pieces = []
    position = 0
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
    names = "|".join(map(re.escape, buffers))
    return re.sub(rf"({names})(?=\s*[>,])", lambda use: buffers[use[1]], text)


def _replacements(text: str, scan: Scan) -> Iterator[tuple[int, int, str]]:
    yield from elisions(text, scan)
    if KERNEL_MARK in text:
        yield from _kernel_bodies(text, scan)
    for site in scan.sites:
        if site.custom_end is None:
            continue
        start = site.custom_end - len(site.name)
        cursor = Cursor(text, site.custom_end)
        if site.name in _MODULES:
            attributes = cursor.group("{").replace("\n", " ") if cursor.take("attributes") else ""
            yield start, cursor.position, f'"{site.name}"() ('
            body = text.find("{", cursor.position)
            close = scan.brace_ends.get(body) or brace_end(text, cursor.position)
            yield close, close, f") {attributes} : () -> ()"
        elif site.name in _READERS:
            op = _READERS[site.name](cursor)
            attributes = ", ".join(attribute for attribute in op.attributes if attribute.strip())
            yield start, cursor.position, f'"{site.name}"({op.operands}) {{{attributes}}} : {op.type}'


def _kernel_bodies(text: str, scan: Scan) -> Iterator[tuple[int, int, str]]:
    """Empties kernels. They are never run, and their syntax is unknown here or changes with MLIR's version."""
    for site, following in pairwise(scan.sites):
        has_body = following.depth > site.depth
        if site.name != "func.func" or not site.custom_end or not has_body:
            continue
        header = _ATTRIBUTES.search(text, site.start, following.start)
        if header:
            cursor = Cursor(text, header.end())
            if KERNEL_MARK in cursor.group("{"):
                yield cursor.position, brace_end(text, cursor.position), " { return }"


def _symbol_name(cursor: Cursor) -> str:
    name = cursor.take(SYMBOL)[1:]
    return "sym_name = " + (name if name.startswith('"') else quote(name))


def _inside(cursor: Cursor, opener: str) -> str:
    """What the next group holds, without its brackets."""
    return cursor.group(opener)[1:-1]


def _dictionary(cursor: Cursor) -> str:
    """The entries of the attribute dictionary. The colon after it is skipped."""
    body = _inside(cursor, "{")
    cursor.take(":")
    return body


def _definition(attribute: str, prefix: str) -> Callable[[Cursor], _Generic]:
    """A reader for `@name = <...>`, where the attribute's own name, `prefix`, may be left out."""

    def read(cursor: Cursor) -> _Generic:
        name = _symbol_name(cursor)
        cursor.take("=")
        head = cursor.take(r"#[\w$.]+") or prefix
        body = cursor.group("<")
        return _Generic(attributes=(name, f"{attribute} = {head}{body}", _dictionary(cursor)))

    return read


def _global(cursor: Cursor) -> _Generic:
    """`@name = type [index]`"""
    attributes = [_symbol_name(cursor)]
    cursor.take("=")
    attributes.append(f"type = {cursor.type()}")
    index = _inside(cursor, "[")
    if index:
        attributes.append(f"index = {index}")
    attributes.append(_dictionary(cursor))
    return _Generic(attributes=tuple(attributes))


def _get_global(cursor: Cursor) -> _Generic:
    """`@name : type`"""
    name = _symbol_name(cursor)
    attributes = _dictionary(cursor)
    return _Generic(attributes=(name, attributes), type=f"() -> {cursor.type()}")


def _load_cached(cursor: Cursor) -> _Generic:
    """`(@callee, [%inputs]) : (types) -> types`"""
    callee, _, operands = _inside(cursor, "(").rpartition("[")
    attributes = (f"callee = {callee.strip().rstrip(',')}", _dictionary(cursor))
    return _Generic(operands.strip().rstrip("]"), attributes, cursor.function_type())


def _tuple(cursor: Cursor) -> _Generic:
    """`%elements : tuple<types>`"""
    operands = cursor.values()
    attributes = _dictionary(cursor)
    type = cursor.type()
    element_types = type[len("tuple<") : -1]
    return _Generic(operands, (attributes,), f"({element_types}) -> {type}")


def _subscript(attribute: str) -> Callable[[Cursor], _Generic]:
    """A reader for `%operand[key] : (type) -> types`, whose key becomes this attribute."""

    def read(cursor: Cursor) -> _Generic:
        operand = cursor.values()
        key = _inside(cursor, "[")
        attributes = (f"{attribute} = {key}", _dictionary(cursor))
        return _Generic(operand, attributes, cursor.function_type())

    return read


def _set_key_value(cursor: Cursor) -> _Generic:
    """`%dictionary[key] = %values : types`"""
    dictionary = cursor.values()
    key = _inside(cursor, "[")
    cursor.take("=")
    operands = f"{dictionary}, {cursor.values()}"
    attributes = (f"key = {key}", _dictionary(cursor))
    return _Generic(operands, attributes, f"({', '.join(cursor.types())}) -> ()")


def _subgraph(cursor: Cursor) -> _Generic:
    """`@callee ins(%values : types) outs(%values : types) : types`"""
    callee = cursor.take(SYMBOL)
    operands: list[str] = []
    types: list[str] = []
    while cursor.take("ins|outs"):
        names, _, listed = _inside(cursor, "(").partition(":")
        operands += split_list(names)
        types += split_list(listed)
    attributes = (f"d2m_func = {callee}", _inside(cursor, "{"))
    results = ", ".join(cursor.types()) if cursor.take(":") else ""
    return _Generic(", ".join(operands), attributes, f"({', '.join(types)}) -> ({results})")


def _plain_call(cursor: Cursor) -> _Generic:
    """`(%operands) : (types) -> types`"""
    operands = _inside(cursor, "(")
    attributes = _dictionary(cursor)
    return _Generic(operands, (attributes,), cursor.function_type())


def _trace(cursor: Cursor) -> _Generic:
    """`(%device, queue, blocking, @callee, [%inputs]) : (types) -> types`, of older releases."""
    match split_list(_inside(cursor, "(")):
        case [_device, _queue, _blocking, callee, inputs]:
            attributes = (f"callee = {callee}", _dictionary(cursor))
            # Its type leaves the device out, and so may we.
            return _Generic(inputs[1:-1], attributes, cursor.function_type())
        case items:
            return _Generic(", ".join(items))


def _empty(cursor: Cursor) -> _Generic:
    """`() : type`"""
    cursor.group("(")
    attributes = _dictionary(cursor)
    return _Generic(attributes=(attributes,), type=f"() -> {cursor.type()}")


def _to_layout(cursor: Cursor) -> _Generic:
    """`%input, %output : type into type -> type`, in which the result may be missing."""
    operands = cursor.values()
    attributes = _dictionary(cursor)
    source = cursor.type()
    cursor.take("into")
    target = cursor.type()
    if cursor.take(r"hostInfo\s*="):
        cursor.take(r"#[\w$.]+")
        cursor.group("<")
    if not attributes:
        attributes = _inside(cursor, "{")
    result = cursor.type() if cursor.take("->") else ""
    return _Generic(operands, (attributes,), f"({source}, {target}) -> ({result})")


def _cast(cursor: Cursor) -> _Generic:
    """`%operand : type -> type`"""
    operand = cursor.values()
    attributes = _dictionary(cursor)
    source = cursor.type()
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
