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
_EXPONENT, _SMALLEST, _LARGEST = 0x7F800000, 11 << 23, 254 << 23
_BF16_MASK = int(mask(BF16_BITS).view(np.int32))
# Arrays of any strides, so that one compilation serves every call.
_OPERAND = numba.types.Array(numba.float32, 3, "A", readonly=True)
_SIGNATURE = numba.void(
    _OPERAND, _OPERAND, numba.float32[:, :, :], numba.int32[:], numba.int64[:, :], *[numba.int64] * 4
)


def _compiled(function: Callable[..., Any]) -> Any:
    """Numba's own choice of cache would be a folder beside this file."""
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
    high = _float(_bits(x) & high_mask)
    finite = _bits(x) & _EXPONENT != _EXPONENT
    return high, _float(_bits(x) & _BF16_MASK) - high if finite else np.float32(0)


@_inlined
def _accumulate(running: Any, first: Any, second: Any) -> Any:
    top = max(np.int32(_bits(first) & _EXPONENT), np.int32(_bits(second) & _EXPONENT))
    top = min(max(max(top, np.int32(_bits(running) & _EXPONENT)), np.int32(_SMALLEST)), np.int32(_LARGEST))
    grain = np.int32(top - (ALIGNED_BITS << 23))
    inverse, half = _float(_LARGEST - grain), np.float32(0.5)
    grains = np.floor(first * inverse + half) + np.floor(second * inverse + half)
    grains += np.trunc(running * inverse + np.copysign(half, running))
    return _float((_bits(grains * _float(grain)) + 0x8000) & _BF16_MASK)


@_inlined
def _load(x: Any, top: Any, left: Any, high_mask: Any, parts: Any) -> None:
    """Splits the corner of `x` that begins at `top, left` into `parts`, with zeros beyond its edges."""
    rows, columns = min(parts.shape[1], x.shape[0] - top), min(parts.shape[2], x.shape[1] - left)
    if rows < parts.shape[1] or columns < parts.shape[2]:
        parts[0] = 0
    for row in range(rows):
        for column in range(columns):
            parts[0, row, column] = x[np.uint64(top + row), np.uint64(left + column)]
    high, low = parts[0].ravel(), parts[1].ravel()
    for i in range(len(high)):
        high[i], low[i] = _split(high[i], high_mask)


@_inlined
def _step(running: Any, factors: Any, panel: Any, start: Any, rows: Any) -> None:
    """Each element takes 16 products. The indices are unsigned and the widths constant, for plain vector code."""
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
def _put_away(running: Any, total: Any, count: Any, last: Any) -> None:
    """The end of a block, with `packer_l1_acc`."""
    for i in range(count):
        bits = _bits(total[i] + running[i])
        total[i] = _float((bits + 0x7FFF + (bits >> 16 & 1)) & _BF16_MASK)
        running[i] = total[i] if last else np.float32(0)


@_compiled
def _multiply(
    a: Any, b: Any, out: Any, masks: Any, passes: Any, chunk: int, block: int, share: int, shares: int
) -> None:
    """Adds to every `shares`-th patch of `out`."""
    (batches, height, depth), width = a.shape, b.shape[2]
    running, total = np.empty(_ROWS * _COLUMNS, np.float32), np.empty(_ROWS * _COLUMNS, np.float32)
    factors, panel = np.empty((2, min(_ROWS, height), TILE), np.float32), np.empty((2, TILE, _COLUMNS), np.float32)
    down, across = -(-height // _ROWS), -(-width // _COLUMNS)
    for patch in range(share, batches * down * across, shares):
        batch, top, left = patch // (down * across), patch // across % down * _ROWS, patch % across * _COLUMNS
        rows, columns = min(_ROWS, height - top), min(_COLUMNS, width - left)
        for row in range(rows):
            for column in range(_COLUMNS):
                running[row * _COLUMNS + column] = out[batch, top + row, left + column] if column < columns else 0
                total[row * _COLUMNS + column] = 0
        for first in range(0, depth, TILE):
            if block and first and first % block == 0:
                _put_away(running, total, rows * _COLUMNS, first + block >= depth)
            _load(a[batch], top, first, masks[0], factors)
            _load(b[batch], first, left, masks[1], panel)
            for begin in range(0, TILE, chunk):
                for number in range(len(passes)):
                    for k in range(begin, min(begin + chunk, depth - first), STEP):
                        part_a, part_b = factors[passes[number, 0]], panel[passes[number, 1], k:]
                        _step(running, part_a.ravel(), part_b.ravel(), k, rows)
        for row in range(rows):
            for column in range(columns):
                out[batch, top + row, left + column] = running[row * _COLUMNS + column]


def fast_product(wide: Array, narrow: Array, summation: Summation, start: Array | None = None) -> Array:
    """`start + wide @ narrow` in a bfloat16 accumulator."""
    batch = np.broadcast_shapes(wide.shape[:-2], narrow.shape[:-2])
    (height, depth), width = wide.shape[-2:], narrow.shape[-1]
    a, b = (np.broadcast_to(x, (*batch, *x.shape[-2:])).reshape(-1, *x.shape[-2:]) for x in (wide, narrow))
    masks = np.array([mask(WIDE[0]), mask(NARROW[0])]).view(np.int32)
    passes = np.array(PASSES[: summation.passes])
    result = out = np.zeros((len(a), height, width), np.float32)
    if start is not None:
        out[...] = start.reshape(out.shape)
    if width < min(height, _COLUMNS):
        # Few columns would leave the vectors mostly empty.
        a, b, out, masks, passes = b.swapaxes(1, 2), a.swapaxes(1, 2), out.swapaxes(1, 2), masks[::-1], passes[:, ::-1]
    shares = max(1, min(len(os.sched_getaffinity(0)), out.size * depth // _WORK_FOR_A_THREAD))
    arguments = (
        np.asarray(a, np.float32),
        np.asarray(b, np.float32),
        out,
        masks,
        passes,
        summation.chunk,
        summation.block,
    )
    with ThreadPoolExecutor(shares) as threads:
        list(threads.map(lambda share: _multiply(*arguments, share, shares), range(shares)))
    return result.reshape(*batch, height, width)
