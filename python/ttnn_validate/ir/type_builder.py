"""Makes new tensor types, spelled as tt-mlir spells them so that its verifier accepts them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from ..dialect.attributes import core_range_set
from ..model.types import DEVICE_TYPE_TEXT, TILE, Buffer, CoreRange, DType, MemoryLayout, OpaqueType, TensorType
from .types import parse_type

DEVICE_TYPE = OpaqueType(DEVICE_TYPE_TEXT)

Extent = tuple[int, int]
"""A number of rows and a number of columns."""

_TILE_TYPE = re.compile(r"!\w+\.tile<[^>]*>")
_SIZES = re.compile(r"^tensor<(\d+x)*")
_GRID_AND_SHARD = re.compile(r"<([1-9]\d*)x([1-9]\d*)>, memref<\d+x\d+x")


def tensor_type(
    shape: Sequence[int],
    dtype: DType,
    tiled: bool = True,
    buffer: Buffer = Buffer.DRAM,
    grid: Extent = (8, 8),
) -> TensorType:
    """An interleaved or host tensor. `grid` is the worker grid, y by x, over which L1 is interleaved."""
    whole = _as_matrix(shape, tiled)
    if buffer is not Buffer.L1:
        grid = (1, 1)
        share = whole
    elif tiled:
        share = (1, math.ceil(math.prod(whole) / math.prod(grid)))
    else:
        share = _divided(whole, grid)
    placement = [] if buffer is Buffer.HOST else [f"<{MemoryLayout.INTERLEAVED}>"]
    return _spelled(shape, dtype, tiled=tiled, buffer=buffer, grid=grid, share=share, placement=placement)


def sharded_type(
    shape: Sequence[int],
    dtype: DType,
    memory_layout: MemoryLayout,
    *,
    cores: CoreRange | Sequence[CoreRange],
    tiled: bool = True,
    buffer: Buffer = Buffer.L1,
    shard_shape: Extent | None = None,
) -> TensorType:
    """A tensor that is sharded by height, by width or in blocks.

    `shard_shape` is in elements. By default it is the smallest with which these cores hold the tensor.
    """
    ranges = [cores] if isinstance(cores, CoreRange) else list(cores)
    grid = _shard_grid(memory_layout, ranges)
    if shard_shape is None:
        share = _divided(_as_matrix(shape, tiled), grid)
    elif not tiled:
        share = shard_shape
    elif any(size % TILE for size in shard_shape):
        raise ValueError(f"a shard of {shard_shape} is not made of whole tiles")
    else:
        share = _divided(shard_shape, (TILE, TILE))
    placement = [f"<{memory_layout}>", f"core_ranges = {core_range_set(ranges)}"]
    return _spelled(shape, dtype, tiled=tiled, buffer=buffer, grid=grid, share=share, placement=placement)


def interleaved_like(
    type: TensorType,
    shape: Sequence[int] | None = None,
    dtype: DType | None = None,
    tiled: bool | None = None,
    buffer: Buffer = Buffer.DRAM,
) -> TensorType:
    """`type`, interleaved in `buffer`, with whatever else is given changed."""
    return tensor_type(
        shape=type.shape if shape is None else shape,
        dtype=dtype or type.dtype,
        tiled=type.tiled if tiled is None else tiled,
        buffer=buffer,
    )


def with_dtype(type: TensorType, dtype: DType) -> TensorType:
    """A tiled type with another data type, and all else as it is."""
    tile = _tile_text(dtype)
    scalar = tile if dtype.is_block_float else element_text(dtype)
    sizes = "".join(f"{size}x" for size in type.shape)
    layout = type.text[type.text.index("#ttnn.") :]
    return _parse_tensor(f"tensor<{sizes}{scalar}, {_TILE_TYPE.sub(tile, layout)}")


def resharded(type: TensorType) -> TensorType:
    """A sharded type with the shard shape that spreads it, padding and all, over the grid that it names."""
    whole = _as_matrix(type.shape, type.tiled)

    def corrected(found: re.Match[str]) -> str:
        grid = int(found[1]), int(found[2])
        height, width = _divided(whole, grid)
        return f"<{found[1]}x{found[2]}>, memref<{height}x{width}x"

    return _parse_tensor(_GRID_AND_SHARD.sub(corrected, type.text))


def with_tile_padding(type: TensorType, axes: Sequence[int]) -> TensorType:
    """A tiled type in which the padding of these axes, -2 or -1, counts as elements. It is stored as before."""
    shape = list(type.shape)
    for axis in axes:
        shape[axis] = type.padded_shape[axis]
    sizes = "".join(f"{size}x" for size in shape)
    return _parse_tensor(_SIZES.sub(f"tensor<{sizes}", type.text))


def element_text(dtype: DType) -> str:
    """The data type as MLIR's own element type: `ui32` for `u32`."""
    return f"ui{dtype.bits}" if dtype.value.startswith("u") else dtype.value


def _shard_grid(memory_layout: MemoryLayout, ranges: Sequence[CoreRange]) -> Extent:
    """Into how many pieces the rows and the columns are cut."""
    count = sum(cores.size for cores in ranges)
    if count < 1:
        raise ValueError("a sharded tensor needs at least one core")
    if memory_layout is MemoryLayout.HEIGHT_SHARDED:
        return count, 1
    if memory_layout is MemoryLayout.WIDTH_SHARDED:
        return 1, count
    if memory_layout is not MemoryLayout.BLOCK_SHARDED:
        raise ValueError(f"{memory_layout} is not sharding by height, by width or in blocks")
    if len(ranges) > 1:
        raise ValueError("blocks are sharded over one rectangle of cores")
    x0, y0, x1, y1 = ranges[0]
    return y1 - y0 + 1, x1 - x0 + 1


def _padded(shape: Sequence[int], tiled: bool) -> list[int]:
    padded = list(shape) or [1]
    if tiled:
        padded[-2:] = [math.ceil(size / TILE) * TILE for size in padded[-2:]]
    return padded


def _as_matrix(shape: Sequence[int], tiled: bool) -> Extent:
    """The size with all dimensions but the last folded into rows: in tiles if it is tiled, or else in elements."""
    *leading, columns = _padded(shape, tiled)
    elements = math.prod(leading), columns
    return _divided(elements, (TILE, TILE)) if tiled else elements


def _divided(whole: Extent, parts: Extent) -> Extent:
    """Rounded up."""
    return math.ceil(whole[0] / parts[0]), math.ceil(whole[1] / parts[1])


def _spelled(
    shape: Sequence[int],
    dtype: DType,
    *,
    tiled: bool,
    buffer: Buffer,
    grid: Extent,
    share: Extent,
    placement: Sequence[str],
) -> TensorType:
    """`share` is what one place of the grid holds, and `placement` is what the layout says after its memref."""
    tile = _tile_text(dtype)
    scalar = tile if dtype.is_block_float else element_text(dtype)
    stored = tile if tiled else scalar
    layout = [
        _collapse_map(_padded(shape, tiled), len(shape)),
        f"<{grid[0]}x{grid[1]}>",
        f"memref<{share[0]}x{share[1]}x{stored}, #ttnn.buffer_type<{buffer}>>",
        *placement,
    ]
    sizes = "".join(f"{size}x" for size in shape)
    return _parse_tensor(f"tensor<{sizes}{scalar}, #ttnn.ttnn_layout<{', '.join(layout)}>>")


def _tile_text(dtype: DType) -> str:
    return f"!ttcore.tile<{TILE}x{TILE}, {dtype}>"


@lru_cache(maxsize=4096)
def _parse_tensor(text: str) -> TensorType:
    type = parse_type(text)
    assert isinstance(type, TensorType)
    return type


def _collapse_map(padded: list[int], rank: int) -> str:
    """The affine map that folds all dimensions but the last into rows."""
    if rank == 0:
        return "() -> (0, 0)"
    if rank == 1:
        return "(d0) -> (0, d0)"
    names = [f"d{axis}" for axis in range(rank)]
    terms = []
    for axis, name in enumerate(names[:-1]):
        stride = math.prod(padded[axis + 1 : -1])
        terms.append(name if stride == 1 else f"{name} * {stride}")
    return f"({', '.join(names)}) -> ({' + '.join(terms)}, {names[-1]})"
