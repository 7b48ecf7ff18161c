"""TTIR's ops on quantized types, which hold their own scales and zero points."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array
from ..semantics import computes
from .elementwise import dequantize, quantize

Steps = tuple[tuple[float, ...], tuple[int, ...], int | None]
"""The scales, the zero points, and the axis that they run along."""


def ttir_quantize(x: Array, *, steps: Steps, dtype: str) -> Any:
    scales, zeros, axis = steps
    return quantize(x, np.array(scales, np.float32), np.array(zeros), dtype=dtype, axis=axis)


def ttir_dequantize(x: Array, *, source_steps: Steps) -> Any:
    scales, zeros, axis = source_steps
    return dequantize(x, np.array(scales, np.float32), np.array(zeros), axis=axis)


def ttir_requantize(x: Array, *, source_steps: Steps, steps: Steps, dtype: str) -> Any:
    return ttir_quantize(ttir_dequantize(x, source_steps=source_steps), steps=steps, dtype=dtype)


SEMANTICS = MappingProxyType(
    {
        "ttir.dequantize": computes(ttir_dequantize),
        "ttir.quantize": computes(ttir_quantize),
        "ttir.requantize": computes(ttir_requantize),
    }
)
