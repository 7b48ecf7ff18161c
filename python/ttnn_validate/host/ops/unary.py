"""Element-wise functions of one tensor, as ops and as fused activations."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array
from ..semantics import Semantics, computes, in_both

# A Chebyshev fit of log(erfc(x) exp(x^2) / t) in t = 1 / (1 + x/2), good to 1.2e-7 of the result.
ERFC_FIT = (
    0.17087277,
    -0.82215223,
    1.48851587,
    -1.13520398,
    0.27886807,
    -0.18628806,
    0.09678418,
    0.37409196,
    1.00002368,
    -1.26551223,
)
GELU_CUBIC = 0.044715
"""The weight of the cube in the form of GELU that uses tanh."""


def erfc(x: Array) -> Any:
    t = 1 / (1 + np.abs(x) / 2)
    fit = np.zeros_like(t)
    for coefficient in ERFC_FIT:
        fit *= t
        fit += coefficient
    tail = t * np.exp(fit - x * x)
    return np.where(x < 0, 2 - tail, tail)


def erf(x: Array) -> Any:
    # Near zero, 1 - erfc cancels.
    series = 2 / np.sqrt(np.pi) * x * (1 - x * x * (1 / 3 - x * x * (1 / 10 - x * x / 42)))
    return np.where(np.abs(x) < 0.25, series, 1 - erfc(x))


def gelu(x: Array) -> Any:
    return x / 2 * erfc(x * -(0.5**0.5))


def gelu_tanh(x: Array) -> Any:
    return x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + GELU_CUBIC * x * x * x)))


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def silu(x: Array) -> Any:
    return x * sigmoid(x)


def softplus(x: Array, beta: float = 1.0, threshold: float = 20.0) -> Any:
    return np.where(x * beta > threshold, x, np.logaddexp(0, x * beta) / beta)


def mish(x: Array) -> Any:
    return x * np.tanh(softplus(x))


def relu(x: Array) -> Any:
    return np.maximum(x, 0)


def relu6(x: Array, limit: float = 6) -> Any:
    return np.clip(x, 0, limit)


def leaky_relu(x: Array, parameter: float = 0.01) -> Any:
    return np.where(x < 0, x * parameter, x)


def elu(x: Array, alpha: float = 1.0) -> Any:
    return np.where(x < 0, alpha * np.expm1(x), x)


def selu(x: Array, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772) -> Any:
    return scale * elu(x, alpha)


def hardsigmoid(x: Array) -> Any:
    return np.clip(x / 6 + 0.5, 0, 1)


def hardswish(x: Array) -> Any:
    return x * hardsigmoid(x)


def softsign(x: Array) -> Any:
    return x / (1 + np.abs(x))


def rsqrt(x: Array) -> Any:
    return 1 / np.sqrt(x)


def reciprocal(x: Array) -> Any:
    return 1 / x


def frac(x: Array) -> Any:
    return x - np.trunc(x)


def is_positive(x: Array) -> Any:
    return x > 0


def is_negative(x: Array) -> Any:
    return x < 0


def is_not_positive(x: Array) -> Any:
    return x <= 0


def is_not_negative(x: Array) -> Any:
    return x >= 0


def is_not_zero(x: Array) -> Any:
    return x != 0


_AS_IN_NUMPY = (
    *("abs", "cbrt", "ceil", "cos", "cosh", "exp", "exp2", "expm1", "floor", "isfinite", "isinf", "isnan", "log"),
    *("log10", "log1p", "log2", "logical_not", "sign", "signbit", "sin", "sinh", "sqrt", "square", "tan", "tanh"),
    "trunc",
)
_INVERSES = ("acos", "acosh", "asin", "asinh", "atan", "atanh")
"""NumPy spells these with `arc`."""
_OURS = (
    *(elu, erf, erfc, frac, gelu, hardsigmoid, hardswish, leaky_relu, mish, reciprocal, relu, relu6, rsqrt, selu),
    *(sigmoid, silu, softplus, softsign),
)
_FUNCTIONS: Mapping[str, Callable[..., Any]] = MappingProxyType(
    {
        **{name: getattr(np, name) for name in _AS_IN_NUMPY},
        **{name: getattr(np, "arc" + name.removeprefix("a")) for name in _INVERSES},
        **{function.__name__: function for function in _OURS},
        "bitwise_not": np.invert,
        "neg": np.negative,
        "round": np.rint,
    }
)

ACTIVATIONS: Mapping[str, Callable[..., Any]] = MappingProxyType(
    {
        **_FUNCTIONS,
        "abs_int32": np.abs,
        "add_unary_sfpu": np.add,
        "div_unary_sfpu": np.divide,
        "eqz": np.logical_not,
        "fmod": np.fmod,
        "gelu_tanh": gelu_tanh,
        "gez": is_not_negative,
        "gtz": is_positive,
        "identity": np.positive,
        "identity_uint32": np.positive,
        "is_finite": np.isfinite,
        "is_inf": np.isinf,
        "is_nan": np.isnan,
        "Lez": is_not_positive,
        "lez": is_not_positive,
        "logical_not_unary": np.logical_not,
        "ltz": is_negative,
        "mul_unary_sfpu": np.multiply,
        "nez": is_not_zero,
        "power": np.power,
        "prelu_sfpu": leaky_relu,
        "recip": reciprocal,
        "relu_max": relu6,
        "relu_min": np.maximum,
        "remainder": np.remainder,
        "soft_plus": softplus,
        "sub_unary_sfpu": np.subtract,
        "unary_gt": np.greater,
        "unary_lt": np.less,
        "unary_ne": np.not_equal,
    }
)
"""By the name of a `unary_with_param`. Its parameters follow the tensor."""

SEMANTICS: Mapping[str, Semantics] = MappingProxyType(
    in_both({name: computes(function) for name, function in _FUNCTIONS.items()})
)
