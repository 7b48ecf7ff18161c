"""Parses type text, aliases expanded, into `model.types`."""

from __future__ import annotations

import math
import re
from functools import lru_cache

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
_QUANTIZED = re.compile(
    r"!quant\.uniform<(?P<storage>\w+)(?:<[^>]*>)?:\w+(?::(?P<axis>\d+))?,\s*\{?(?P<pairs>[^>}]*)\}?>"
)
_CORE_RANGE = re.compile(r"\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)\s*,\s*\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)")
_KEYWORD = re.compile(r"(?:#[\w.]+)?<\s*(\w+)\s*>")
_EXACT_GRID = re.compile(r"exactGrid\s*=\s*true")
_SHIFTED = re.compile(r"->\s*\(0,\s*d0(?:\s*\+\s*(\d{1,9}))?,\s*d1(?:\s*\+\s*(\d{1,9}))?\)")
_WRAPPED = re.compile(r"floordiv\s+([1-9]\d{0,8})")
_AFFINE_MAP = re.compile(r"(\([\w\s,]*\)\s*(?:\[[\w\s,]*\])?)\s*->\s*(\(.*\))", re.DOTALL)
_IDENTIFIER = re.compile(r"\b(?!floordiv\b|ceildiv\b|mod\b)[A-Za-z_]\w*")
_WORMHOLE_GRID_WIDTH = 8
_LONGEST_QUOTE = 300
_LAYOUTS_KEPT = 1024
"""Tensors of many shapes share one layout, which is the slow part of a type."""
_TYPES_KEPT = 4096
_ND_LAYOUT = "#ttnn.ttnn_nd_layout"


def parse_type(text: str, depth: int = 0) -> Type:
    if text.startswith("tuple<") and depth < MAX_NESTING:
        items = split_list(text[len("tuple<") : -1])
        return TupleType(text, tuple(parse_type(item, depth + 1) for item in items))
    if not text.startswith("tensor<") or "#ttnn.trace_id" in text:
        return OpaqueType(text)
    try:
        return _tensor(text)
    except (ValueError, IndexError) as error:
        raise TranslationError(f"cannot read the type {text[:_LONGEST_QUOTE]}: {error}") from None


def parse_dtype(text: str) -> DType:
    """From an element type (`ui32`, `i32`) or a data type of the dialect (`u32`, `si32`)."""
    if text in ("i1", "bool"):
        return DType.BOOL
    if text.startswith("ui"):
        return DType(f"u{text.removeprefix('ui')}")
    if text.startswith("i"):
        return DType(f"s{text}")
    return DType(text)


@lru_cache(maxsize=_TYPES_KEPT)
def _tensor(text: str) -> TensorType:
    shaped, *encoding = split_list(text[len("tensor<") : -1])
    shape, element = _shape_and_element(shaped)
    quantization = None
    quantized = _QUANTIZED.fullmatch(element)
    if quantized:
        element = quantized["storage"]
        quantization = _quantization(quantized)
    if encoding and encoding[0].startswith(("#ttnn.ttnn_layout<", f"{_ND_LAYOUT}<")):
        dtype, layout = _layout(encoding[0])
        if _TILE.fullmatch(element) and _element(element)[0] is not dtype:
            raise ValueError(f"its elements are {element}, and those of its layout {dtype}")
    else:
        dtype, _ = _element(element)
        layout = None
    return TensorType(text, shape=shape, dtype=dtype, layout=layout, quantization=quantization)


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
    """The data type, and the size of a tile if the element is one."""
    tile = _TILE.fullmatch(text)
    name = tile[3] if tile else text
    tile_size = (int(tile[1]), int(tile[2])) if tile else None
    try:
        return parse_dtype(name), tile_size
    except ValueError:
        raise ValueError(f"TT-NN has no element type {name}") from None


def _quantization(match: re.Match[str]) -> Quantization:
    pairs = [item.partition(":") for item in match["pairs"].split(",")]
    scales = tuple(float(scale) for scale, _, _ in pairs)
    zero_points = tuple(int(zero or 0) for _, _, zero in pairs)
    axis = int(match["axis"]) if match["axis"] else None
    return Quantization(scales, zero_points, axis)


def _keyword(text: str) -> str:
    match = _KEYWORD.fullmatch(text)
    if not match:
        raise ValueError(f"expected a keyword in angle brackets, not {text}")
    return match[1]


def _items(text: str) -> list[str]:
    """The items between the angle brackets of an attribute."""
    return split_list(text[text.index("<") + 1 : -1])


@lru_cache(maxsize=_LAYOUTS_KEPT)
def _layout(text: str) -> tuple[DType, Layout]:
    """A layout has a memref. Its affine map and its grid stand before that, and its placement after."""
    items = _items(text)
    position = next((position for position, item in enumerate(items) if item.startswith("memref<")), None)
    if position is None:
        raise ValueError("its layout has no memref")
    memref = items[position]
    shaped, *_, space = split_list(memref[len("memref<") : bracket_end(memref, len("memref")) - 1])
    counts, element = _shape_and_element(shaped)
    dtype, tile = _element(element)
    buffer = Buffer(_keyword(space))
    placement = items[position + 1 :]
    keywords = [_keyword(item) for item in placement if _KEYWORD.fullmatch(item)]
    memory_layout = MemoryLayout(keywords[0]) if keywords else MemoryLayout.INTERLEAVED
    is_nd = text.startswith(_ND_LAYOUT)
    if not is_nd:
        _check_affine_map(items[0])
    if not keywords and buffer is not Buffer.HOST:
        raise ValueError(f"a layout in {buffer} must say whether it is interleaved or sharded")

    shard = None
    if memory_layout is not MemoryLayout.INTERLEAVED:
        if buffer is Buffer.HOST:
            raise ValueError("a tensor on the host cannot be sharded")
        shape = _in_elements(counts, tile)
        grid, mapping = _grid(items[:position])
        if is_nd:
            shard = _nd_shard(grid, shape, keywords[1:])
        else:
            exact = memory_layout is MemoryLayout.BLOCK_SHARDED or any(map(_EXACT_GRID.fullmatch, items))
            shard = Shard(_named_cores(placement) or _implied_cores(grid, mapping, exact), shape)
    return dtype, Layout(tile is not None, buffer, memory_layout, shard=shard, tile=tile or (TILE, TILE))


def _in_elements(counts: tuple[int, ...], tile: tuple[int, int] | None) -> tuple[int, ...]:
    if tile is None:
        return counts
    return (*counts[:-2], counts[-2] * tile[0], counts[-1] * tile[1])


def _grid(items: list[str]) -> tuple[tuple[int, ...], str]:
    """The sizes of the grid among these items, and its mapping onto cores if it has one."""
    described = next((item for item in items if item.startswith(("<", "#ttcore.grid<", "#tt.grid<"))), "")
    sizes, *mapping = _items(described)
    return tuple(map(int, sizes.split("x"))), mapping[0] if mapping else ""


def _nd_shard(grid: tuple[int, ...], shape: tuple[int, ...], keywords: list[str]) -> Shard:
    orientation = next((word for word in keywords if word.endswith("_major")), "row_major")
    distribution = next((word for word in keywords if not word.endswith("_major")), "round_robin_1d")
    return Shard((_rectangle(grid),), shape, orientation=orientation, distribution=distribution)


def _named_cores(placement: list[str]) -> tuple[CoreRange, ...]:
    written = next((item for item in placement if item.startswith("core_ranges")), "")
    return tuple(CoreRange(*map(int, corners)) for corners in _CORE_RANGE.findall(written))


def _check_affine_map(text: str) -> None:
    parts = _AFFINE_MAP.fullmatch(text)
    if not parts:
        raise ValueError("its layout does not begin with an affine map")
    undeclared = set(_IDENTIFIER.findall(parts[2])) - set(_IDENTIFIER.findall(parts[1]))
    if undeclared:
        raise ValueError(f"the affine map of its layout uses {min(undeclared)}, which it does not declare")


def _rectangle(grid: tuple[int, ...], y: int = 0, x: int = 0) -> CoreRange:
    return CoreRange(x, y, x + grid[-1] - 1, y + grid[-2] - 1)


def _implied_cores(grid: tuple[int, ...], mapping: str, exact: bool) -> tuple[CoreRange, ...]:
    """The cores of a layout from a release that names none. Its grid stands as it is, or fills the chip row by row."""
    shifted = _SHIFTED.search(mapping)
    if shifted:
        y, x = shifted.groups(default="0")
        return (_rectangle(grid, y=int(y), x=int(x)),)
    if exact:
        return (_rectangle(grid),)
    wrapped = _WRAPPED.search(mapping)
    width = int(wrapped[1]) if wrapped else _WORMHOLE_GRID_WIDTH
    full_rows, rest = divmod(math.prod(grid), width)
    ranges = []
    if full_rows:
        ranges.append(CoreRange(0, 0, width - 1, full_rows - 1))
    if rest:
        ranges.append(CoreRange(0, full_rows, rest - 1, full_rows))
    return tuple(ranges)
