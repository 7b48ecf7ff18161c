"""The chip's number formats. Values stay float32; these functions only drop the bits that a format lacks."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ...model.types import DType
from ..exact import Array
from .patches import each_element, each_patch

BF16_BITS = 8
"""A count of bits includes the leading one."""
BLOCK = 16
"""This many neighbours on the last axis share an exponent."""
_FLOAT32_BITS = 24
_DEVICE_BLOCK_BITS = 7
"""The device rounds each element of a block to this many bits, whatever the format."""
_FIRST_LOOK = 1024
_EXPONENT = np.uint32(0x7F800000)
_SMALLEST_UNIT = np.float32(2.0**-116)
_LARGEST_UNIT = np.float32(2.0**127)


def mask(bits: int) -> np.uint32:
    """The mask that keeps a float32's sign, its exponent and this many bits."""
    dropped = _FLOAT32_BITS - bits
    return np.uint32((0xFFFFFFFF << dropped) & 0xFFFFFFFF)


def _pattern(x: Array) -> Array:
    return np.asarray(x, np.float32).view(np.uint32)


def _value(pattern: Array) -> Array:
    return np.asarray(pattern, np.uint32).view(np.float32)


def fits_in(x: Array, bits: int) -> bool:
    """Whether it is a plain float32 array that no rounding to this many bits changes, and so needs no copy."""
    if x.dtype != np.float32 or not x.flags.forc:
        return False
    pattern = np.asarray(x).ravel("K").view(np.uint32)
    # The first elements settle it for nearly all that do not fit.
    return not any(np.bitwise_or.reduce(part) & ~mask(bits) for part in (pattern[:_FIRST_LOOK], pattern))


def cut(x: Array, bits: int) -> Array:
    """Rounds toward zero."""
    return _value(_pattern(x) & mask(bits))


def round_away(x: Array, bits: int = BF16_BITS) -> Array:
    """Rounds to the nearest, ties away from zero."""
    half = np.uint32(1 << (_FLOAT32_BITS - bits - 1))
    return each_element(lambda part: _value((_pattern(part) + half) & mask(bits)), x)


def round_even(x: Array) -> Array:
    """Rounds to the nearest bfloat16, ties to even."""
    return each_element(_round_even, x)


def _round_even(x: Array) -> Array:
    pattern = _pattern(x)
    # Adds just under a half, and the lowest bit that is kept.
    rounded = np.asarray((pattern >> np.uint32(16)) & np.uint32(1))
    rounded += pattern
    rounded += np.uint32(0x7FFF)
    rounded &= mask(BF16_BITS)
    return _value(rounded)


def unit(x: Array) -> Array:
    """The power of two at or below each magnitude, but never so small that a fraction of it vanishes."""
    return np.asarray(np.clip(_value(_pattern(x) & _EXPONENT), _SMALLEST_UNIT, _LARGEST_UNIT))


def nearest_away(x: Array) -> Array:
    """Rounds to the nearest whole number, ties away from zero."""
    return np.asarray(np.trunc(x + np.copysign(np.float32(0.5), x)))


def block_float(x: Array, dtype: DType, on_device: bool) -> Array:
    """Rounds to a format in which each block of elements shares the exponent of its largest.

    The host rounds once, to even. The device rounds to 7 bits, ties away, and drops what a narrower format lacks.
    """
    if not x.size:
        return x
    return each_patch(partial(_block_float, bits=dtype.bits - 1, on_device=on_device), x)


def _block_float(rows: Array, *, bits: int, on_device: bool) -> Array:
    height, width = rows.shape
    # As [block, place in the block, row], since NumPy is slow along a short last axis.
    blocks = np.zeros((math.ceil(width / BLOCK), BLOCK, height), np.float32)
    blocks.reshape(-1, height)[:width] = rows.T
    shared = unit(np.abs(blocks).max(1, keepdims=True))
    if on_device:
        steps = _steps(blocks / shared, _DEVICE_BLOCK_BITS, rounding=nearest_away)
        steps = np.trunc(steps / 2 ** (_DEVICE_BLOCK_BITS - bits))
    else:
        steps = _steps(blocks / shared, bits, rounding=np.rint)
    step_size = shared / 2 ** (bits - 1)
    rounded = np.where(np.isfinite(blocks), steps * step_size, blocks)
    return rounded.reshape(-1, height)[:width].T


def _steps(ratios: Array, bits: int, rounding: Callable[[Array], Array]) -> Array:
    """Ratios to a block's shared power of two, as whole numbers whose magnitudes have this many bits."""
    largest = 2**bits - 1
    return np.asarray(np.clip(rounding(ratios * 2 ** (bits - 1)), -largest, largest))


def stored(x: Array, dtype: DType, on_device: bool = False, computed: bool = False) -> Array:
    """What a tensor of this type holds of `x`. A `computed` result passes through 7 bits on its way to a block."""
    if dtype.is_block_float:
        is_narrow = dtype.bits <= _DEVICE_BLOCK_BITS
        if on_device and (computed or is_narrow):
            x = round_away(x, _DEVICE_BLOCK_BITS)
        return block_float(x, dtype, on_device)
    # tt-mlir's runtime keeps f16 as bf16.
    return round_even(x) if dtype in (DType.BF16, DType.F16) else x
