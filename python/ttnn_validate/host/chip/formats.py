"""The chip's number formats. Values stay float32; these functions only drop the bits that a format lacks."""

from __future__ import annotations

import numpy as np

from ...model.types import DType
from ..exact import Array

BF16_BITS = 8
"""A count of bits includes the leading one."""
BLOCK = 16
"""This many neighbours on the last axis share an exponent."""
_EXPONENT = np.uint32(0x7F800000)
_SMALLEST_UNIT = np.float32(2.0**-116)


def mask(bits: int) -> np.uint32:
    return np.uint32(0xFFFFFFFF << (24 - bits) & 0xFFFFFFFF)


def _pattern(x: Array) -> Array:
    return np.asarray(x, np.float32).view(np.uint32)


def _value(pattern: Array) -> Array:
    return np.asarray(pattern, np.uint32).view(np.float32)


def cut(x: Array, bits: int) -> Array:
    return _value(_pattern(x) & mask(bits))


def round_away(x: Array, bits: int = BF16_BITS) -> Array:
    """To the nearest, ties away from zero."""
    return _value((_pattern(x) + np.uint32(1 << (23 - bits))) & mask(bits))


def round_even(x: Array) -> Array:
    """To the nearest bfloat16, ties to even."""
    pattern = _pattern(x)
    rounded = np.asarray((pattern >> np.uint32(16)) & np.uint32(1))
    rounded += pattern
    rounded += np.uint32(0x7FFF)
    rounded &= mask(BF16_BITS)
    return _value(rounded)


def unit(x: Array) -> Array:
    """The power of two at or below each magnitude, but never so small that a fraction of it vanishes."""
    return np.asarray(np.clip(_value(_pattern(x) & _EXPONENT), _SMALLEST_UNIT, np.float32(2.0**127)))


def nearest_away(x: Array) -> Array:
    return np.asarray(np.trunc(x + np.copysign(np.float32(0.5), x)))


def block_float(x: Array, dtype: DType, on_device: bool) -> Array:
    """The host rounds once, to even. The device rounds to 7 bits, ties away, and drops what a narrower format lacks."""
    bits, width = dtype.bits - 1, x.shape[-1] if x.ndim else 1
    if not x.size:
        return x
    blocks = np.pad(np.reshape(x, (-1, width)), ((0, 0), (0, -width % BLOCK))).reshape(-1, BLOCK).astype(np.float32)
    shared = unit(np.abs(blocks).max(1, keepdims=True))
    if on_device:
        steps = np.trunc(np.clip(nearest_away(blocks / shared * 64), -127, 127) / 2 ** (7 - bits))
    else:
        steps = np.clip(np.rint(blocks / shared * 2 ** (bits - 1)), 1 - 2**bits, 2**bits - 1)
    rounded = np.where(np.isfinite(blocks), steps * (shared / 2 ** (bits - 1)), blocks)
    return rounded.reshape(-1, width + -width % BLOCK)[:, :width].reshape(x.shape)


def stored(x: Array, dtype: DType, on_device: bool = False, computed: bool = False) -> Array:
    """What a tensor of this type holds of `x`. A `computed` result passes through 7 bits on its way to a block."""
    if dtype.is_block_float:
        return block_float(round_away(x, 7) if on_device and (computed or dtype.bits < 8) else x, dtype, on_device)
    # tt-mlir's runtime keeps f16 as bf16.
    return round_even(x) if dtype in (DType.BF16, DType.F16) else x
