"""The fast, rough forms of some functions. They follow lines on segments of |x|."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType

import numpy as np

from ..exact import Array

# Where the segments meet, and the slope and the offset of each one's line.
_COARSE_BREAKS = (1, 2)
_FINE_BREAKS = (0.5, 1, 1.5, 2, 3)
_SIGMOID = ((0.2265625, 0), (0.265625, -0.046875), (0, 0.5))
_GELU = ((0.1928, -0.00010443), (0.4939, -0.1604), (0.6188, -0.2796), (0.6099, -0.2635), (0.5402, -0.1194), (0.5, 0))
_TANH = (
    (0.961914, 0),
    (0.576172, 0.192871),
    (0.287109, 0.481934),
    (0.096436, 0.768066),
    (0.0390625, 0.8828125),
    (0, 1),
)

# `exp` computes the upper bits of a float32: its exponent, and eight bits of its fraction.
_LOW_BITS = 15
_EXP_SLOPE = np.float32(369.32993)
"""256 / ln 2."""
_EXP_OFFSET = np.float32(32500.818)
"""256 times the exponent's bias, less a correction that centers the error."""
_INFINITY = 0x7F800000 >> _LOW_BITS


def _line(x: Array, breaks: Sequence[float], lines: Sequence[tuple[float, float]]) -> Array:
    size = np.minimum(np.abs(x), np.finfo(np.float32).max)
    slopes, offsets = np.array(lines, np.float16).astype(np.float32).T
    segment = np.searchsorted(breaks, size, "right")
    return np.asarray(slopes[segment] * size + offsets[segment])


def exp(x: Array) -> Array:
    """A multiple of `x`, read as the bits of a float."""
    upper_bits = np.clip(np.rint(_EXP_SLOPE * x + _EXP_OFFSET), 0, _INFINITY)
    pattern = np.asarray(upper_bits.astype(np.uint32) << np.uint32(_LOW_BITS))
    return np.where(np.isnan(x), x, pattern.view(np.float32))


def sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + np.sign(x) * _line(x, _COARSE_BREAKS, _SIGMOID))


def gelu(x: Array) -> Array:
    return np.asarray(x / 2 + _line(x, _FINE_BREAKS, _GELU))


def tanh(x: Array) -> Array:
    return np.asarray(np.sign(x) * _line(x, _FINE_BREAKS, _TANH))


APPROXIMATIONS = MappingProxyType({function.__name__: function for function in (exp, gelu, sigmoid, tanh)})
