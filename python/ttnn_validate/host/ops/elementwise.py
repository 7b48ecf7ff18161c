"""Element-wise ops of several tensors, and conversions between number types."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact
from ..semantics import computes, in_both
from .unary import GELU_CUBIC, erfc, sigmoid


def add(a: Array, b: Array, *, math: Exact = EXACT) -> Any:
    return math.add(a, b)


def subtract(a: Array, b: Array, *, math: Exact = EXACT) -> Any:
    return math.add(a, -b)


def divide(a: Array, b: Array, *, dtype: str) -> Any:
    """`a / b`. An integer quotient is cut toward zero."""
    if a.dtype.kind in "iu" and b.dtype.kind in "iu" and np.dtype(dtype).kind in "iu":
        return (a - np.fmod(a, b)) // b
    return a / b


def power(a: Array, b: Array) -> Any:
    if a.dtype.kind == "f" or b.dtype.kind == "f":
        if b.ndim == 0 and b == 2:
            # Every RMS norm squares, and NumPy's general power is very slow on negative numbers.
            return np.square(a.astype(np.float32))
        return np.power(a.astype(np.float32), b.astype(np.float32))
    is_a_fraction = (b < 0) & (np.abs(a) != 1)
    return np.where(is_a_fraction, 0, np.power(a, np.abs(b)))


def power_of(x: Array, *, rhs: float) -> Any:
    return power(x, np.asarray(rhs))


def logical_right_shift(a: Array, b: Array) -> Any:
    unsigned = f"u{a.itemsize}"
    return a.view(unsigned) >> b.astype(unsigned)


def where(condition: Array, a: Array, b: Array) -> Any:
    return np.where(condition != 0, a, b)


def clamp(x: Array, min: Any = None, max: Any = None) -> Any:
    return np.clip(x, min, max)


def gelu_bw(gradient: Array, x: Array, *, approximate: str = "none", math: Exact = EXACT) -> Any:
    if approximate == "tanh":
        return gradient * gelu_tanh_slope(x, math)
    cumulative = erfc(x * -(0.5**0.5)) / 2
    x_times_density = x * np.exp(-x * x / 2) / (2 * np.pi) ** 0.5
    return gradient * math.kept(cumulative + x_times_density)


def gelu_tanh_slope(x: Array, math: Exact) -> Any:
    """That form of GELU is x times the sigmoid of a cubic. TT-NN's kernel puts away the result of every step."""
    kept = math.kept
    factor = (8 / np.pi) ** 0.5
    square = kept(x * x)
    cubic = kept(x + kept(GELU_CUBIC * kept(square * x)))
    share = kept(sigmoid(kept(factor * cubic)))
    slope_of_the_share = kept(share * kept(1 - share))
    slope_of_the_cubic = kept(1 + kept(3 * GELU_CUBIC * square))
    slope = kept(factor * kept(slope_of_the_cubic * slope_of_the_share))
    return kept(share + kept(x * slope))


def bitcast(x: Array, *, source: str, dtype: str) -> Any:
    """The same bits as another type. The host holds a bfloat16 in the upper half of a float32."""
    if source == "bf16":
        return (np.array(x, np.float32).view(np.uint32) >> 16).astype(np.uint16).view(dtype)
    if x.itemsize == 2 and dtype == "float32":
        return (x.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.array(x).view(dtype)


def along(values: Array, axis: int | None, rank: int) -> Any:
    """Shapes one value for each position on an axis so that it broadcasts."""
    if values.size == 1:
        return values.reshape(())
    axis = axis or 0
    return values.reshape([-1 if position == axis % rank else 1 for position in range(rank)])


def quantize(x: Array, scale: Array, zero: Array, *, dtype: str, axis: int | None = None) -> Any:
    steps = np.rint(x / along(scale, axis, x.ndim)).astype(np.float64) + along(zero, axis, x.ndim)
    return np.clip(steps, np.iinfo(dtype).min, np.iinfo(dtype).max)


def dequantize(x: Array, scale: Array, zero: Array, *, axis: int | None = None) -> Any:
    return (x.astype(np.float64) - along(zero, axis, x.ndim)) * along(scale, axis, x.ndim)


def requantize(x: Array, *scales_and_zeros: Array, dtype: str, axis: int | None = None) -> Any:
    real = dequantize(x, *scales_and_zeros[:2], axis=axis)
    return quantize(real, *scales_and_zeros[2:], dtype=dtype, axis=axis)


_AS_IN_NUMPY = (
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
)
_QUANTIZATION = (quantize, dequantize, requantize)

SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                **{name: computes(getattr(np, name)) for name in _AS_IN_NUMPY},
                "add": computes(add),
                "atan2": computes(np.arctan2),
                "bitcast_convert": computes(bitcast),
                "clamp_scalar": computes(clamp),
                "clamp_tensor": computes(clamp),
                "eq": computes(np.equal),
                "ge": computes(np.greater_equal),
                "gelu_bw": computes(gelu_bw),
                "gt": computes(np.greater),
                "le": computes(np.less_equal),
                "logical_left_shift": computes(np.left_shift),
                "logical_right_shift": computes(logical_right_shift),
                "lt": computes(np.less),
                "ne": computes(np.not_equal),
                "right_shift": computes(np.right_shift),
                "subtract": computes(subtract),
                "where": computes(where),
            }
        ),
        **{f"ttnn.{function.__name__}": computes(function) for function in _QUANTIZATION},
        **{f"ttir.{function.__name__}_unrolled": computes(function) for function in _QUANTIZATION},
        "ttir.div": computes(divide),
        "ttir.pow": computes(power),
        "ttnn.divide": computes(divide),
        "ttnn.pow_scalar": computes(power_of),
        "ttnn.pow_tensor": computes(power),
        # TTIR's remainder has the dividend's sign, as in StableHLO. TT-NN's has the divisor's, as in PyTorch.
        "ttir.remainder": computes(np.fmod),
        "ttnn.remainder": computes(np.remainder),
    }
)
