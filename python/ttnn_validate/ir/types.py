"""Parses type text, aliases expanded, into `model.types`."""

from __future__ import annotations

import math
import re

from ..model.errors import TranslationError
from ..model.limits import MAX_DIMENSION, MAX_NESTING, MAX_RANK
from ..model.types import (
    Buffer,
    CoreRange,
    DType,
    Layout,
    MemoryLayout,
    OpaqueType,
    Quantization,
    Shard,
    TensorType,
    TupleType,
    Type,
)
from .syntax import bracket_end, split_list

_SHAPED = re.compile(r"((?:(?:\d{1,20}|[?*])x)*)(.*)", re.DOTALL | re.ASCII)
_TILE = re.compile(r"!(?:ttcore|tt)\.tile<\s*(\d{1,4})\s*x\s*(\d{1,4})\s*,\s*(\w+)\s*>")
_QUANTIZED = re.compile(r"!quant\.uniform<(\w+)(?:<[^>]*>)?:\w+(?::(\d+))?,\s*\{?([^>}]*)\}?>")
_CORE_RANGE = re.compile(r"\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)\s*,\s*\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)")
_KEYWORD = re.compile(r"(?:#[\w.]+)?<\s*(\w+)\s*>")
_WORMHOLE_GRID_WIDTH = 8


def parse_type(text: str, depth: int = 0) -> Type:
    if text.startswith("tuple<") and depth < MAX_NESTING:
        return TupleType(text, tuple(parse_type(item, depth + 1) for item in split_list(text[6:-1])))
    if not text.startswith("tensor<") or "#ttnn.trace_id" in text:
        return OpaqueType(text)
    try:
        return _tensor(text)
    except (ValueError, IndexError) as error:
        raise TranslationError(f"cannot read the type {text[:300]}: {error}") from None


def parse_dtype(text: str) -> DType:
    """From an element type (`ui32`, `i32`) or a data type of the dialect (`u32`, `si32`)."""
    return DType(text if text == "i1" else re.sub("^i", "si", re.sub("^ui", "u", text)).replace("bool", "i1"))


def _tensor(text: str) -> TensorType:
    shaped, *encoding = split_list(text[len("tensor<") : -1])
    shape, element = _shape_and_element(shaped)
    quantization = None
    if quantized := _QUANTIZED.fullmatch(element):
        element, quantization = quantized[1], _quantization(quantized)
    if not encoding or not encoding[0].startswith(("#ttnn.ttnn_layout<", "#ttnn.ttnn_nd_layout<")):
        return TensorType(text, shape, _element(element)[0], None, quantization)
    dtype, layout = _layout(encoding[0])
    return TensorType(text, shape, dtype, layout, quantization)


def _shape_and_element(text: str) -> tuple[tuple[int, ...], str]:
    match = _SHAPED.fullmatch(text)
    assert match
    if "?" in match[1] or "*" in match[1]:
        raise TranslationError(f"dynamic shapes cannot be run: tensor<{text}>; compile the model for fixed sizes")
    shape = tuple(map(int, match[1].split("x")[:-1]))
    if len(shape) > MAX_RANK or any(size > MAX_DIMENSION for size in shape):
        raise ValueError(f"a tensor may have {MAX_RANK} dimensions of at most {MAX_DIMENSION:,}")
    return shape, match[2]


def _element(text: str) -> tuple[DType, tuple[int, int] | None]:
    tile = _TILE.fullmatch(text)
    name = tile[3] if tile else text
    try:
        return parse_dtype(name), (int(tile[1]), int(tile[2])) if tile else None
    except ValueError:
        raise ValueError(f"TT-NN has no element type {name}") from None


def _quantization(match: re.Match[str]) -> Quantization:
    pairs = [item.partition(":") for item in match[3].split(",")]
    scales = tuple(float(scale) for scale, _, _ in pairs)
    return Quantization(scales, tuple(int(zero or 0) for _, _, zero in pairs), int(match[2]) if match[2] else None)


def _keyword(text: str) -> str:
    match = _KEYWORD.fullmatch(text)
    if not match:
        raise ValueError(f"expected a keyword in angle brackets, not {text}")
    return match[1]


def _layout(text: str) -> tuple[DType, Layout]:
    items = split_list(text[text.index("<") + 1 : -1])
    at = next((i for i, item in enumerate(items) if item.startswith("memref<")), None)
    if at is None:
        raise ValueError("its layout has no memref")
    shaped, *_, space = split_list(items[at][len("memref<") : bracket_end(items[at], len("memref")) - 1])
    counts, element = _shape_and_element(shaped)
    dtype, tile = _element(element)
    buffer = Buffer(_keyword(space))
    keywords = [_keyword(item) for item in items[at + 1 :] if _KEYWORD.fullmatch(item)]
    memory_layout = MemoryLayout(keywords[0]) if keywords else MemoryLayout.INTERLEAVED
    if memory_layout is MemoryLayout.INTERLEAVED:
        return dtype, Layout(tile is not None, buffer)

    shape = (*counts[:-2], counts[-2] * tile[0], counts[-1] * tile[1]) if tile else counts
    grid_text = next((item for item in items[:at] if item.startswith("<")), "")
    grid = tuple(map(int, split_list(grid_text[1:-1])[0].split("x")))
    if text.startswith("#ttnn.ttnn_nd_layout"):
        shard = Shard((CoreRange(0, 0, grid[-1] - 1, grid[-2] - 1),), shape, keywords[1], keywords[2])
    else:
        written = (item for item in items[at + 1 :] if item.startswith("core_ranges"))
        cores = tuple(CoreRange(*map(int, corners)) for corners in _CORE_RANGE.findall(next(written, "")))
        shard = Shard(cores or _implied_cores(grid, memory_layout), shape)
    return dtype, Layout(tile is not None, buffer, memory_layout, shard)


def _implied_cores(grid: tuple[int, ...], memory_layout: MemoryLayout) -> tuple[CoreRange, ...]:
    """Releases that name no cores fill the worker grid row by row, or for blocks take the grid as it stands."""
    if memory_layout is MemoryLayout.BLOCK_SHARDED:
        return (CoreRange(0, 0, grid[-1] - 1, grid[-2] - 1),)
    rows, rest = divmod(math.prod(grid), _WORMHOLE_GRID_WIDTH)
    full = [CoreRange(0, 0, _WORMHOLE_GRID_WIDTH - 1, rows - 1)] if rows else []
    return (*full, *([CoreRange(0, rows, rest - 1, rows)] if rest else []))
