"""The vector unit computes in float32, and cuts what it writes to a bfloat16 accumulator.

Most of TT-NN's kernels round before they write. These do not, so their error is twice as large, and always toward zero.
"""

from __future__ import annotations

from ...model.program import Op
from ...model.types import DType, TensorType
from ..exact import Array
from .formats import BF16_BITS, cut

_WITHOUT_ROUNDING = frozenset(
    f"ttnn.{name}" for name in ("clamp_scalar", "dropout", "erf", "erfc", "hardsigmoid", "leaky_relu")
)
_MULTIPLIED_POWERS = (2, 3)


def as_written(op: Op, x: Array) -> Array:
    """An op's float result as its kernel leaves it in the accumulator."""
    if op.name not in _WITHOUT_ROUNDING and not _is_a_whole_power(op):
        return x
    types = [value.type for value in (*op.operands, *op.results)]
    has_float32_accumulator = any(isinstance(type, TensorType) and type.dtype is DType.F32 for type in types)
    return x if has_float32_accumulator else cut(x, BF16_BITS)


def _is_a_whole_power(op: Op) -> bool:
    """Such a power has a kernel of its own, which only multiplies."""
    return op.name == "ttnn.pow_scalar" and op.attributes.get("rhs") in _MULTIPLIED_POWERS
