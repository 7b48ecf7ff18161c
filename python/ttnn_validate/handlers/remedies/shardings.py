"""The usual ways to shard a tensor in tiles over a chip's L1. Each gives None where the shards would be too large."""

from __future__ import annotations

import math

from ...device.boards import Grid
from ...ir.type_builder import interleaved_like, sharded_type, tensor_type
from ...model.failure import TensorSpec
from ...model.types import TILE, CoreRange, MemoryLayout, TensorType

_LARGEST_SHARD = 1 << 19
"""In bytes. The op needs room beside it."""


def by_matrices(type: TensorType, grid: Grid) -> TensorType | None:
    """One matrix for each core. That is one user each, as the ops of decoding want it."""
    count = math.prod(type.shape[:-2])
    if not 0 < count <= math.prod(grid):
        return None
    return _sharded(type, MemoryLayout.HEIGHT_SHARDED, _first_cores(count, grid))


def by_height(type: TensorType, grid: Grid) -> TensorType | None:
    rows, _ = _tiles(type)
    return _sharded(type, MemoryLayout.HEIGHT_SHARDED, _first_cores(largest_divisor(rows, math.prod(grid)), grid))


def by_width(type: TensorType, grid: Grid) -> TensorType | None:
    _, columns = _tiles(type)
    return _sharded(type, MemoryLayout.WIDTH_SHARDED, _first_cores(largest_divisor(columns, math.prod(grid)), grid))


def in_blocks(type: TensorType, grid: Grid) -> TensorType | None:
    height, width = map(largest_divisor, _tiles(type), grid)
    return _sharded(type, MemoryLayout.BLOCK_SHARDED, [CoreRange(0, 0, width - 1, height - 1)])


SHARDINGS = (by_matrices, by_height, by_width, in_blocks)


def returned_type(actual: TensorSpec) -> TensorType | None:
    """The type of a tensor that TT-NN returned. None for shards that no layout of the IR describes."""
    layout = actual.layout
    shard = layout.shard
    if shard is None:
        return tensor_type(actual.shape, actual.dtype, tiled=layout.tiled, buffer=layout.buffer)
    try:
        height, width = shard.shape
        return sharded_type(
            actual.shape,
            actual.dtype,
            layout.memory_layout,
            cores=shard.cores,
            tiled=layout.tiled,
            buffer=layout.buffer,
            shard_shape=(height, width),
        )
    except ValueError:
        return None


def largest_divisor(number: int, at_most: int) -> int:
    candidates = range(1, min(number, at_most) + 1)
    return max((candidate for candidate in candidates if number % candidate == 0), default=1)


def _tiles(type: TensorType) -> tuple[int, int]:
    """Its rows and its columns of tiles."""
    *rows, columns = interleaved_like(type, tiled=True).padded_shape
    return math.prod(rows) // TILE, columns // TILE


def _first_cores(count: int, grid: Grid) -> list[CoreRange]:
    """Whole rows of the grid, and then the start of one more."""
    _, width = grid
    rows, rest = divmod(count, width)
    ranges = [CoreRange(0, 0, width - 1, rows - 1)] if rows else []
    if rest:
        ranges.append(CoreRange(0, rows, rest - 1, rows))
    return ranges


def _sharded(type: TensorType, memory_layout: MemoryLayout, cores: list[CoreRange]) -> TensorType | None:
    if len(type.shape) < 2 or not type.volume:
        return None
    sharded = sharded_type(type.shape, type.dtype, memory_layout, cores=cores)
    return sharded if sharded.size_in_bytes <= _LARGEST_SHARD * sum(each.size for each in cores) else None
