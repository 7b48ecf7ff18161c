"""Matrix products."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

from ...dialect import attributes
from ...model.types import DType
from ..tensors import FLOAT, Number, Tensor, op
from .call import AtenCall
from .elementwise import Operand, elementwise, scaled

_NOT_TRANSPOSED = MappingProxyType({"transpose_a": attributes.boolean(False), "transpose_b": attributes.boolean(False)})


def product(call: AtenCall, a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """`a @ b + bias`. `b` is one matrix, or one for each of `a`. A bias is one row."""
    dtype = call.float_dtype
    if dtype is DType.F32 and a.shape[-1] == 1 and not bias:
        # The matrix unit reads 11 bits of a float32, too few for the angles of a rotary embedding.
        return elementwise("multiply", a, b, dtype=dtype).to(call.dtype)
    weight_dtype = call.weight_format(b) if dtype is FLOAT else dtype
    operands = [a.to(dtype), b.to(weight_dtype)]
    if bias:
        operands.append(bias.to(dtype).reshape((1, -1)))
    name = "linear" if bias else "matmul"
    shape = (*a.shape[:-1], b.shape[-1])
    texts: Any = {"compute_config": call.product_config, **_NOT_TRANSPOSED}
    return op(name, *operands, shape=shape, **texts).to(call.dtype)


def addmm(call: AtenCall, bias: Tensor, a: Tensor, b: Tensor, beta: Number, alpha: Number) -> Operand:
    bias_is_one_row = b.rank == 2 and bias.volume == b.shape[1] == bias.with_rank(1).shape[-1]
    if beta == alpha == 1 and bias_is_one_row:
        return product(call, a, b, bias=bias)
    result = scaled(product(call, a, b), alpha, call.dtype)
    if not beta:
        return result
    return elementwise("add", result, scaled(bias, beta, call.dtype), dtype=call.dtype)


def linear(call: AtenCall, x: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
    if weight.rank != 2 or (bias and bias.shape != weight.shape[:1]):
        return NotImplemented
    rows = x.reshape((-1, x.shape[-1]))
    return product(call, rows, weight.swap(0, 1), bias=bias).reshape(call.shape)


LOWERINGS = MappingProxyType(
    {
        "addmm.default": addmm,
        "baddbmm.default": addmm,
        "bmm.default": product,
        "linear": linear,
        "mm.default": product,
    }
)
