"""The chip's number formats. Values stay float32; these functions only drop the bits that a format lacks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...model.types import DType
from ..exact import Array

BF16_BITS = 8
"""A count of bits includes the leading one."""
BLOCK = 16
"""This many neighbours on the last axis share an exponent."""
_FLOAT32_BITS = 24
_DEVICE_BLOCK_BITS = 7
"""The device rounds each element of a block to this many bits, whatever the format."""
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


def cut(x: Array, bits: int) -> Array:
    """Rounds toward zero."""
    return _value(_pattern(x) & mask(bits))


def round_away(x: Array, bits: int = BF16_BITS) -> Array:
    """Rounds to the nearest, ties away from zero."""
    half = np.uint32(1 << (_FLOAT32_BITS - bits - 1))
    return _value((_pattern(x) + half) & mask(bits))


def round_even(x: Array) -> Array:
    """Rounds to the nearest bfloat16, ties to even."""
    pattern = _pattern(x)
    # Adds just under a half, and the lowest bit that is kept. It works in place, since weights are large.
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
    bits = dtype.bits - 1
    width = x.shape[-1] if x.ndim else 1
    padding = -width % BLOCK
    rows = np.reshape(x, (-1, width))
    blocks = np.pad(rows, ((0, 0), (0, padding))).reshape(-1, BLOCK).astype(np.float32)
    shared = unit(np.abs(blocks).max(1, keepdims=True))
    if on_device:
        steps = _steps(blocks / shared, _DEVICE_BLOCK_BITS, rounding=nearest_away)
        steps = np.trunc(steps / 2 ** (_DEVICE_BLOCK_BITS - bits))
    else:
        steps = _steps(blocks / shared, bits, rounding=np.rint)
    step_size = shared / 2 ** (bits - 1)
    rounded = np.where(np.isfinite(blocks), steps * step_size, blocks)
    return rounded.reshape(-1, width + padding)[:, :width].reshape(x.shape)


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
