"""`product.plain_product`, compiled and threaded. Importing this imports Numba."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pickle import UnpicklingError
from typing import Any

import numba
import numpy as np

from ...model.files import cache_folder
from ...model.types import TILE
from ..exact import Array
from .formats import BF16_BITS, mask
from .product import ALIGNED_BITS, NARROW, PASSES, STEP, WIDE, Summation

_COLUMNS = 64
"""A constant width lets the innermost loop become vector code."""
_ROWS = 128
_WORK_FOR_A_THREAD = 1 << 22
"""In products."""

# Bit patterns of a float32.
_FRACTION_BITS = 23
_EXPONENT = 0x7F800000
_SMALLEST = 11 << _FRACTION_BITS
_LARGEST = 254 << _FRACTION_BITS
_BF16_MASK = int(mask(BF16_BITS).view(np.int32))
_BF16_HALF = 0x8000

# Arrays of any strides, so that one compilation serves every call.
_OPERAND = numba.types.Array(numba.float32, 3, "A", readonly=True)
_SIGNATURE = numba.void(
    _OPERAND,  # a
    _OPERAND,  # b
    numba.float32[:, :, :],  # out
    numba.int32[:],  # masks
    numba.int64[:, :],  # passes
    numba.int64,  # chunk
    numba.int64,  # block
    numba.int64,  # share
    numba.int64,  # shares
)


def _compiled(function: Callable[..., Any]) -> Any:
    """Compiles the function, and caches it in our own folder. Numba would choose one beside this file."""
    jit = partial(numba.njit, _SIGNATURE, nogil=True, fastmath={"contract"}, error_model="numpy")
    previous = numba.config.CACHE_DIR
    try:
        cache = cache_folder() / "numba"
        cache.mkdir(parents=True, exist_ok=True)
        numba.config.CACHE_DIR = str(cache)
        return jit(cache=os.access(cache, os.W_OK))(function)
    except (OSError, EOFError, UnpicklingError):
        # A cache that cannot be made or read only costs a compilation.
        return jit()(function)
    finally:
        numba.config.CACHE_DIR = previous


def _inlined(function: Callable[..., Any]) -> Any:
    return numba.njit(inline="always")(function)


@_inlined
def _bits(x: Any) -> Any:
    return np.float32(x).view(np.int32)


@_inlined
def _float(bits: Any) -> Any:
    return np.int32(bits).view(np.float32)


@_inlined
def _split(x: Any, high_mask: Any) -> Any:
    """`product.parts`, for one element."""
    high = _float(_bits(x) & high_mask)
    finite = _bits(x) & _EXPONENT != _EXPONENT
    low = _float(_bits(x) & _BF16_MASK) - high if finite else np.float32(0)
    return high, low


@_inlined
def _exponent(x: Any) -> Any:
    return np.int32(_bits(x) & _EXPONENT)


@_inlined
def _accumulate(running: Any, first: Any, second: Any) -> Any:
    """`product._accumulate`, for one element."""
    top = max(max(_exponent(first), _exponent(second)), _exponent(running))
    top = min(max(top, np.int32(_SMALLEST)), np.int32(_LARGEST))
    grain = np.int32(top - (ALIGNED_BITS << _FRACTION_BITS))
    inverse = _float(_LARGEST - grain)
    half = np.float32(0.5)
    grains = np.floor(first * inverse + half) + np.floor(second * inverse + half)
    grains += np.trunc(running * inverse + np.copysign(half, running))
    return _float((_bits(grains * _float(grain)) + _BF16_HALF) & _BF16_MASK)


@_inlined
def _load(x: Any, top: Any, left: Any, high_mask: Any, parts: Any) -> None:
    """Splits the corner of `x` that begins at `top, left` into `parts`, with zeros beyond its edges."""
    rows = min(parts.shape[1], x.shape[0] - top)
    columns = min(parts.shape[2], x.shape[1] - left)
    if rows < parts.shape[1] or columns < parts.shape[2]:
        parts[0] = 0
    for row in range(rows):
        for column in range(columns):
            parts[0, row, column] = x[np.uint64(top + row), np.uint64(left + column)]
    high = parts[0].ravel()
    low = parts[1].ravel()
    for i in range(len(high)):
        high[i], low[i] = _split(high[i], high_mask)


@_inlined
def _step(running: Any, factors: Any, panel: Any, start: Any, rows: Any) -> None:
    """Adds 16 products to each element. The indices are unsigned and the widths constant, for plain vector code."""
    for row in range(rows):
        at = np.uint64(row * TILE + start)
        for column in range(_COLUMNS):
            first = second = np.float32(0)
            for k in range(STEP // 2):
                first += factors[at + np.uint64(k)] * panel[k * _COLUMNS + column]
                second += factors[at + np.uint64(k + STEP // 2)] * panel[(k + STEP // 2) * _COLUMNS + column]
            here = np.uint64(row * _COLUMNS + column)
            running[here] = _accumulate(running[here], first, second)


@_inlined
def _end_block(running: Any, total: Any, count: Any, last_follows: Any) -> None:
    """Adds a block's sums to the total, as `packer_l1_acc` does. The last block goes on from that total."""
    for i in range(count):
        bits = _bits(total[i] + running[i])
        # To the nearest bfloat16, ties to even.
        total[i] = _float((bits + (_BF16_HALF - 1) + (bits >> 16 & 1)) & _BF16_MASK)
        running[i] = total[i] if last_follows else np.float32(0)


@_compiled
def _multiply(
    a: Any, b: Any, out: Any, masks: Any, passes: Any, chunk: int, block: int, share: int, shares: int
) -> None:
    """Adds `a @ b` to one thread's share of `out`: every `shares`-th patch of `_ROWS` by `_COLUMNS`."""
    batches, height, depth = a.shape
    width = b.shape[2]
    running = np.empty(_ROWS * _COLUMNS, np.float32)
    total = np.empty(_ROWS * _COLUMNS, np.float32)
    # The high and the low parts of one tile of the inner dimension, from `a` and from `b`.
    factors = np.empty((2, min(_ROWS, height), TILE), np.float32)
    panel = np.empty((2, TILE, _COLUMNS), np.float32)
    patches_down = (height + _ROWS - 1) // _ROWS
    patches_across = (width + _COLUMNS - 1) // _COLUMNS
    for patch in range(share, batches * patches_down * patches_across, shares):
        batch = patch // (patches_down * patches_across)
        top = patch // patches_across % patches_down * _ROWS
        left = patch % patches_across * _COLUMNS
        rows = min(_ROWS, height - top)
        columns = min(_COLUMNS, width - left)
        for row in range(rows):
            for column in range(_COLUMNS):
                running[row * _COLUMNS + column] = out[batch, top + row, left + column] if column < columns else 0
                total[row * _COLUMNS + column] = 0
        for first in range(0, depth, TILE):
            if block and first and first % block == 0:
                _end_block(running, total, count=rows * _COLUMNS, last_follows=first + block >= depth)
            _load(a[batch], top=top, left=first, high_mask=masks[0], parts=factors)
            _load(b[batch], top=first, left=left, high_mask=masks[1], parts=panel)
            for begin in range(0, TILE, chunk):
                for number in range(len(passes)):
                    for k in range(begin, min(begin + chunk, depth - first), STEP):
                        part_a = factors[passes[number, 0]]
                        part_b = panel[passes[number, 1], k:]
                        _step(running, part_a.ravel(), part_b.ravel(), start=k, rows=rows)
        for row in range(rows):
            for column in range(columns):
                out[batch, top + row, left + column] = running[row * _COLUMNS + column]


def fast_product(wide: Array, narrow: Array, summation: Summation, start: Array | None = None) -> Array:
    """`start + wide @ narrow` in a bfloat16 accumulator."""
    batch = np.broadcast_shapes(wide.shape[:-2], narrow.shape[:-2])
    height, depth = wide.shape[-2:]
    width = narrow.shape[-1]
    a = _stacked(wide, batch)
    b = _stacked(narrow, batch)
    masks = np.array([mask(WIDE.high_bits), mask(NARROW.high_bits)]).view(np.int32)
    passes = np.array(PASSES[: summation.passes])
    result = np.zeros((len(a), height, width), np.float32)
    if start is not None:
        result[...] = start.reshape(result.shape)
    out = result
    if width < min(height, _COLUMNS):
        # Few columns would leave the vectors mostly empty, so it computes the transpose.
        a, b = b, a
        a = a.swapaxes(1, 2)
        b = b.swapaxes(1, 2)
        out = result.swapaxes(1, 2)
        masks = masks[::-1]
        passes = passes[:, ::-1]
    cores = len(os.sched_getaffinity(0))
    shares = max(1, min(cores, out.size * depth // _WORK_FOR_A_THREAD))

    def multiply(share: int) -> None:
        _multiply(
            a,
            b,
            out,
            masks=masks,
            passes=passes,
            chunk=summation.chunk,
            block=summation.block,
            share=share,
            shares=shares,
        )

    with ThreadPoolExecutor(shares) as threads:
        list(threads.map(multiply, range(shares)))
    return result.reshape(*batch, height, width)


def _stacked(x: Array, batch: tuple[int, ...]) -> Array:
    """One float32 matrix for each element of the batch, along one leading axis."""
    matrix = x.shape[-2:]
    return np.asarray(np.broadcast_to(x, (*batch, *matrix)).reshape(-1, *matrix), np.float32)
