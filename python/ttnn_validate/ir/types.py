"""Parses type text, aliases expanded, into `model.types`."""

from __future__ import annotations

import math
import re

from ..model.errors import TranslationError
from ..model.limits import MAX_DIMENSION, MAX_NESTING, MAX_RANK
from ..model.types import (
    TILE,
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
_EXACT_GRID = re.compile(r"exactGrid\s*=\s*true")
_SHIFTED = re.compile(r"->\s*\(0,\s*d0(?:\s*\+\s*(\d{1,9}))?,\s*d1(?:\s*\+\s*(\d{1,9}))?\)")
_WRAPPED = re.compile(r"floordiv\s+([1-9]\d{0,8})")
_AFFINE_MAP = re.compile(r"(\([\w\s,]*\)\s*(?:\[[\w\s,]*\])?)\s*->\s*(\(.*\))", re.DOTALL)
_IDENTIFIER = re.compile(r"\b(?!floordiv\b|ceildiv\b|mod\b)[A-Za-z_]\w*")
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
    if _TILE.fullmatch(element) and _element(element)[0] is not dtype:
        raise ValueError(f"its elements are {element}, and those of its layout {dtype}")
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
    if not text.startswith("#ttnn.ttnn_nd_layout"):
        _check_affine_map(items[0])
    if not keywords and buffer is not Buffer.HOST:
        raise ValueError(f"a layout in {buffer} must say whether it is interleaved or sharded")
    if memory_layout is MemoryLayout.INTERLEAVED:
        return dtype, Layout(tile is not None, buffer, tile=tile or (TILE, TILE))
    if buffer is Buffer.HOST:
        raise ValueError("a tensor on the host cannot be sharded")

    shape = (*counts[:-2], counts[-2] * tile[0], counts[-1] * tile[1]) if tile else counts
    described = next((item for item in items[:at] if item.startswith(("<", "#ttcore.grid<", "#tt.grid<"))), "")
    sizes, *mapping = split_list(described[described.index("<") + 1 : -1])
    grid = tuple(map(int, sizes.split("x")))
    if text.startswith("#ttnn.ttnn_nd_layout"):
        orientation = next((word for word in keywords[1:] if word.endswith("_major")), "row_major")
        distribution = next((word for word in keywords[1:] if not word.endswith("_major")), "round_robin_1d")
        shard = Shard((_rectangle(grid),), shape, orientation, distribution)
    else:
        written = (item for item in items[at + 1 :] if item.startswith("core_ranges"))
        cores = tuple(CoreRange(*map(int, corners)) for corners in _CORE_RANGE.findall(next(written, "")))
        exact = memory_layout is MemoryLayout.BLOCK_SHARDED or any(map(_EXACT_GRID.fullmatch, items))
        shard = Shard(cores or _implied_cores(grid, mapping[0] if mapping else "", exact), shape)
    return dtype, Layout(tile is not None, buffer, memory_layout, shard, tile=tile or (TILE, TILE))


def _check_affine_map(text: str) -> None:
    parts = _AFFINE_MAP.fullmatch(text)
    if not parts:
        raise ValueError("its layout does not begin with an affine map")
    if undeclared := set(_IDENTIFIER.findall(parts[2])) - set(_IDENTIFIER.findall(parts[1])):
        raise ValueError(f"the affine map of its layout uses {min(undeclared)}, which it does not declare")


def _rectangle(grid: tuple[int, ...], y: int = 0, x: int = 0) -> CoreRange:
    return CoreRange(x, y, x + grid[-1] - 1, y + grid[-2] - 1)


def _implied_cores(grid: tuple[int, ...], mapping: str, exact: bool) -> tuple[CoreRange, ...]:
    """Older releases name no cores. Their grid stands as it is, or fills the worker grid row by row."""
    if shifted := _SHIFTED.search(mapping):
        return (_rectangle(grid, *(int(offset or 0) for offset in shifted.groups())),)
    if exact:
        return (_rectangle(grid),)
    wrapped = _WRAPPED.search(mapping)
    width = int(wrapped[1]) if wrapped else _WORMHOLE_GRID_WIDTH
    rows, rest = divmod(math.prod(grid), width)
    full = [CoreRange(0, 0, width - 1, rows - 1)] if rows else []
    return (*full, *([CoreRange(0, rows, rest - 1, rows)] if rest else []))
