"""Makes new tensor types, spelled as tt-mlir spells them so that its verifier accepts them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from ..model.types import TILE, Buffer, DType, OpaqueType, TensorType
from .types import parse_type

DEVICE_TYPE = OpaqueType("!ttnn.device")


def tensor_type(
    shape: Sequence[int],
    dtype: DType,
    tiled: bool = True,
    buffer: Buffer = Buffer.DRAM,
    grid: tuple[int, int] = (8, 8),
) -> TensorType:
    """An interleaved or host tensor. `grid` is the worker grid, y by x, over which L1 is interleaved."""
    padded = list(shape) or [1]
    if tiled:
        padded[-2:] = [math.ceil(size / TILE) * TILE for size in padded[-2:]]
    rows, columns = math.prod(padded[:-1]), padded[-1]
    if tiled:
        rows, columns = math.ceil(rows / TILE), columns // TILE
    if buffer is not Buffer.L1:
        grid = (1, 1)
    elif tiled:
        rows, columns = 1, math.ceil(rows * columns / math.prod(grid))
    else:
        rows, columns = math.ceil(rows / grid[0]), math.ceil(columns / grid[1])
    tile = f"!ttcore.tile<{TILE}x{TILE}, {dtype}>"
    scalar = tile if dtype.is_block_float else element_text(dtype)
    memref = f"memref<{rows}x{columns}x{tile if tiled else scalar}, #ttnn.buffer_type<{buffer}>>"
    placement = "" if buffer is Buffer.HOST else ", <interleaved>"
    layout = f"#ttnn.ttnn_layout<{_collapse_map(padded, len(shape))}, <{grid[0]}x{grid[1]}>, {memref}{placement}>"
    type = parse_type(f"tensor<{''.join(f'{size}x' for size in shape)}{scalar}, {layout}>")
    assert isinstance(type, TensorType)
    return type


def interleaved_like(
    type: TensorType,
    shape: Sequence[int] | None = None,
    dtype: DType | None = None,
    tiled: bool | None = None,
    buffer: Buffer = Buffer.DRAM,
) -> TensorType:
    """`type`, interleaved in `buffer`, with whatever else is given changed."""
    return tensor_type(
        type.shape if shape is None else shape, dtype or type.dtype, type.tiled if tiled is None else tiled, buffer
    )


def resharded(type: TensorType) -> TensorType:
    """A sharded type with the shard shape that spreads it, padding and all, over the grid that it names."""
    *rows, columns = type.padded_shape or (1,)
    unit = TILE if type.tiled else 1

    def corrected(found: re.Match[str]) -> str:
        height, width = (
            math.ceil(size / unit / int(n)) for size, n in ((math.prod(rows), found[1]), (columns, found[2]))
        )
        return f"<{found[1]}x{found[2]}>, memref<{height}x{width}x"

    spread = parse_type(re.sub(r"<([1-9]\d*)x([1-9]\d*)>, memref<\d+x\d+x", corrected, type.text))
    assert isinstance(spread, TensorType)
    return spread


def element_text(dtype: DType) -> str:
    return f"ui{dtype.bits}" if dtype.value.startswith("u") else dtype.value


def _collapse_map(padded: list[int], rank: int) -> str:
    """The affine map that folds all dimensions but the last into rows."""
    names = [f"d{axis}" for axis in range(rank)]
    if rank < 2:
        return f"({''.join(names)}) -> (0, {''.join(names) or 0})"
    strides = [math.prod(padded[axis + 1 : -1]) for axis in range(rank - 1)]
    terms = [name if stride == 1 else f"{name} * {stride}" for name, stride in zip(names, strides, strict=False)]
    return f"({', '.join(names)}) -> ({' + '.join(terms)}, {names[-1]})"
