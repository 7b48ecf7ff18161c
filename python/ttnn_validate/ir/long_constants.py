"""Finds a module's long constants, so that neither MLIR nor the reader has to copy their digits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..model.attributes import LONG_LITERAL
from ..model.errors import InputError
from ..model.types import DType, TensorType
from .scan import Scan, Site
from .syntax import STRING
from .types import parse_type

Span = tuple[int, int]

_STRING_OR_CONSTANT = re.compile(
    rf'{STRING}|(?P<literal>\bdense<"0x(?P<digits>[0-9A-Fa-f]{{{LONG_LITERAL},}})">) : tensor<(?P<shaped>\w+)(?=[,>])'
)


class LongConstant(NamedTuple):
    """Where one stands in the module's text."""

    literal: Span
    """From `dense` to its closing bracket."""
    digits: Span


def long_constants(code: str, site: Site) -> Iterator[LongConstant]:
    """Those among an op's properties. One that does not fill its type exactly is left for MLIR to judge."""
    start, end = site.properties or (0, 0)
    if end - start < LONG_LITERAL:
        return
    for found in _STRING_OR_CONSTANT.finditer(code, start, end):
        digit_count = found.end("digits") - found.start("digits")
        if found["shaped"] and digit_count == _digits_that_fill(found["shaped"]):
            yield LongConstant(found.span("literal"), found.span("digits"))


def elisions(code: str, scan: Scan) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the new text of each replacement that keeps a long constant's digits from MLIR."""
    for site in scan.sites:
        for constant in long_constants(code, site):
            yield *constant.literal, "dense_resource<__elided__>"
    for start, end in scan.resources.values():
        is_whole_bytes = (end - start) % 2 == 0
        if end - start >= LONG_LITERAL and is_whole_bytes:
            yield start, end, ""


def _digits_that_fill(shaped: str) -> int | None:
    """For a shape and an element type such as `2x3xf32`. None unless each element is a whole number of bytes."""
    try:
        type = parse_type(f"tensor<{shaped}>")
    except InputError:
        return None
    if not isinstance(type, TensorType) or type.dtype is DType.BOOL or type.dtype.is_block_float:
        return None
    return type.volume * type.dtype.bits // 4
