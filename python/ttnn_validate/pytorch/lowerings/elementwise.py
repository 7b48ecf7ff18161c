"""Element-wise ops, and conversions between number types."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
import torch

from ...dialect import attributes
from ...ir.syntax import quote
from ...model.types import DType
from ..tensors import FLOAT, INTEGER, NoLowering, Number, Shape, Tensor, full, op, saturated
from .call import AtenCall

Operand = Tensor | Number
_NARROW_INTEGERS = (torch.uint8, torch.int8, torch.int16)
_BROADCAST_RANK = 4
"""Above it, TT-NN broadcasts only some dimensions."""


def elementwise(name: str, *operands: Operand, dtype: DType | None = None) -> Tensor:
    """Converts the operands to `dtype`, or else to the widest float among them, and broadcasts them."""
    dtype = dtype or _widest_float(operands)
    shape: Shape = np.broadcast_shapes(*(x.shape for x in operands if isinstance(x, Tensor)))
    rank = len(shape)
    tensors = []
    for x in operands:
        tensors.append(x.to(dtype).with_rank(rank) if isinstance(x, Tensor) else full((1,) * rank, x, dtype))
    if rank <= _BROADCAST_RANK or all(x.shape == shape for x in tensors):
        return op(name, *tensors, shape=shape)
    merged_count = rank - _BROADCAST_RANK + 1
    leading = shape[:merged_count]
    merged = [_with_leading_merged(x, leading) for x in tensors]
    return op(name, *merged, shape=(math.prod(leading), *shape[merged_count:])).reshape(shape)


def _widest_float(operands: Sequence[Operand]) -> DType:
    return DType.F32 if any(isinstance(x, Tensor) and x.dtype is DType.F32 for x in operands) else FLOAT


def _with_leading_merged(x: Tensor, leading: Shape) -> Tensor:
    """`x` with its first dimensions as one. Unless they are all 1, they are first broadcast to `leading`."""
    trailing = x.shape[len(leading) :]
    if math.prod(x.shape[: len(leading)]) != 1:
        x = x.expand(leading + trailing)
    return x.reshape((-1, *trailing))


def scaled(x: Operand, factor: Number, dtype: DType | None = None) -> Operand:
    if factor == 1:
        return x
    return elementwise("multiply", x, factor, dtype=dtype) if isinstance(x, Tensor) else x * factor


def unary(name: str, call: AtenCall, x: Tensor) -> Tensor:
    return op(name, x.to(call.dtype))


def rounding(name: str, call: AtenCall, x: Tensor) -> Tensor:
    return op(name, x) if x.dtype.is_float else x


def binary(name: str, call: AtenCall, a: Operand, b: Operand) -> Tensor:
    return elementwise(name, a, b, dtype=call.dtype)


def add(call: AtenCall, a: Operand, b: Operand, alpha: Number = 1) -> Tensor:
    name = "logical_or" if call.is_mask else "add"
    return elementwise(name, a, scaled(b, alpha, call.dtype), dtype=call.dtype)


def sub(call: AtenCall, a: Operand, b: Operand, alpha: Number = 1) -> Tensor:
    return elementwise("subtract", a, scaled(b, alpha, call.dtype), dtype=call.dtype)


def rsub(call: AtenCall, a: Operand, b: Operand, alpha: Number = 1) -> Tensor:
    return sub(call, b, a, alpha=alpha)


def div(call: AtenCall, a: Operand, b: Operand, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return elementwise("divide", a, b, dtype=call.dtype)
    quotient = elementwise("divide", a, b, dtype=DType.F32)
    rounded = op("floor", quotient) if rounding_mode == "floor" else _truncated(quotient)
    return rounded.to(call.dtype)


def _truncated(x: Tensor) -> Tensor:
    return op("multiply", op("sign", x), op("floor", op("abs", x)))


def trunc(call: AtenCall, x: Tensor) -> Tensor:
    return _truncated(x) if x.dtype.is_float else x


def fmod(call: AtenCall, a: Operand, b: Operand) -> Tensor:
    quotient = div(call, a, b, rounding_mode="trunc")
    return sub(call, a, elementwise("multiply", quotient, b, dtype=call.dtype))


def compare(name: str, call: AtenCall, a: Operand, b: Operand) -> Tensor:
    return _compared(name, a, b)


def _compared(name: str, a: Operand, b: Operand) -> Tensor:
    has_integer_tensor = any(isinstance(x, Tensor) and not x.dtype.is_float for x in (a, b))
    if not has_integer_tensor:
        dtype = _widest_float((a, b))
    elif _is_float(a) or _is_float(b):
        # bfloat16 would merge integers above 256.
        dtype = DType.F32
    else:
        dtype = INTEGER
    return elementwise(name, a, b, dtype=dtype).to(FLOAT)


def _is_float(x: Operand) -> bool:
    return x.dtype.is_float if isinstance(x, Tensor) else isinstance(x, float)


def as_mask(x: Tensor) -> Tensor:
    return _compared("ne", x, 0)


def logical(name: str, call: AtenCall, *operands: Operand) -> Tensor:
    floats = [as_mask(x) if isinstance(x, Tensor) and x.dtype is INTEGER else x for x in operands]
    return elementwise(name, *floats)


def bitwise(name: str, call: AtenCall, *operands: Operand) -> Tensor:
    if call.is_mask:
        return logical(f"logical_{name}", call, *operands)
    if call.results[0].dtype is torch.uint8:
        raise NoLowering("its bytes are held as 32-bit integers")
    return elementwise(f"bitwise_{name}", *operands, dtype=INTEGER)


def power(call: AtenCall, base: Operand, exponent: Operand) -> Tensor:
    dtype = call.float_dtype
    if isinstance(exponent, Tensor) or not isinstance(base, Tensor):
        return elementwise("pow_tensor", base, exponent, dtype=dtype).to(call.dtype)
    raised = op("pow_scalar", base.to(dtype), rhs=attributes.number(float(abs(exponent))))
    if exponent < 0:
        raised = op("reciprocal", raised)
    return raised.to(call.dtype)


def where(call: AtenCall, condition: Tensor, chosen: Operand, otherwise: Operand) -> Tensor:
    # TT-NN wants the condition in the type of the values, and selects integers as float32.
    operands = condition, chosen, otherwise
    return elementwise("where", *operands, dtype=call.float_dtype).to(call.dtype)


def masked_fill(call: AtenCall, x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    return where(call, mask, chosen=value, otherwise=x)


def clamp(call: AtenCall, x: Tensor, low: Operand | None = None, high: Operand | None = None) -> Tensor:
    if isinstance(low, int | float) and isinstance(high, int | float):
        least = attributes.number(saturated(low, call.dtype))
        most = attributes.number(saturated(high, call.dtype))
        return op("clamp_scalar", x.to(call.dtype), min=least, max=most)
    if low is not None:
        x = elementwise("maximum", x, low, dtype=call.dtype)
    if high is not None:
        x = elementwise("minimum", x, high, dtype=call.dtype)
    return x


def gelu(call: AtenCall, x: Tensor, approximate: str) -> Any:
    return op("gelu", x) if approximate == "none" else NotImplemented


def gelu_backward(call: AtenCall, gradient: Tensor, x: Tensor, approximate: str) -> Tensor:
    rows = x.shape if 2 <= x.rank <= 4 else (-1, *x.with_rank(1).shape[-1:])
    return op("gelu_bw", gradient.reshape(rows), x.reshape(rows), approximate=quote(approximate)).reshape(x.shape)


def leaky_relu(call: AtenCall, x: Tensor, slope: float) -> Tensor:
    return op("leaky_relu", x, parameter=attributes.number(float(slope)))


def logarithm(base: int, call: AtenCall, x: Tensor) -> Operand:
    return scaled(unary("log", call, x), 1 / math.log(base))


def convert(call: AtenCall, x: Tensor, *_: Any, **__: Any) -> Tensor:
    return _converted(call, x, call.arguments[0])


def copy(call: AtenCall, destination: Tensor, source: Tensor, *_: Any) -> Tensor:
    return _converted(call, source, call.arguments[1]).expand(call.shape)


def _converted(call: AtenCall, x: Tensor, original: Any) -> Tensor:
    if call.is_mask and original.dtype is not torch.bool:
        return as_mask(x)
    if call.results[0].dtype in _NARROW_INTEGERS and original.dtype not in (call.results[0].dtype, torch.bool):
        raise NoLowering("the device holds integers in 32 bits, so they would not wrap around")
    return x.to(call.dtype)


_UNARY = (
    *("abs", "acos", "asin", "asinh", "atan", "cos", "erf", "erfc", "exp", "expm1", "hardsigmoid", "isfinite", "log"),
    *("log1p", "mish", "neg", "reciprocal", "relu", "relu6", "rsqrt", "sigmoid", "sign", "silu", "sin", "sqrt", "tan"),
    "tanh",
)

LOWERINGS = MappingProxyType(
    {
        **{name: partial(unary, name) for name in _UNARY},
        **{name: partial(rounding, name) for name in ("ceil", "floor")},
        **{name: partial(binary, name) for name in ("atan2", "maximum", "minimum", "remainder")},
        **{name: partial(compare, name) for name in ("eq", "ge", "gt", "le", "lt", "ne")},
        **{f"logical_{name}": partial(logical, f"logical_{name}") for name in ("and", "not", "or", "xor")},
        **{f"bitwise_{name}": partial(bitwise, name) for name in ("and", "not", "or", "xor")},
        "_to_copy": convert,
        "add": add,
        "clamp": clamp,
        "clamp_max": lambda call, x, high: clamp(call, x, high=high),
        "clamp_min": clamp,
        "convert_element_type": convert,
        "copy": copy,
        "div": div,
        "floor_divide": partial(div, rounding_mode="floor"),
        "fmod": fmod,
        "gelu": gelu,
        "gelu_backward": gelu_backward,
        "hardtanh": clamp,
        "isinf": lambda call, x: _compared("eq", op("abs", x), math.inf),
        "isnan": lambda call, x: _compared("ne", x, x),
        "leaky_relu": leaky_relu,
        "log10": partial(logarithm, 10),
        "log2": partial(logarithm, 2),
        "masked_fill": masked_fill,
        "mul": partial(binary, "multiply"),
        "pow": power,
        "rsub": rsub,
        "sub": sub,
        "trunc": trunc,
        "where.self": where,
    }
)
