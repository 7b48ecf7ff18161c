"""Matrix products."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

from ...dialect import attributes
from ...model.types import DType
from ..tensors import FLOAT, Number, Tensor, op
from .call import AtenCall
from .elementwise import Operand, elementwise, scaled

_PLAIN = MappingProxyType({"transpose_a": attributes.boolean(False), "transpose_b": attributes.boolean(False)})


def product(call: AtenCall, a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """`b` is one matrix, or one for each of `a`. A bias is one row."""
    dtype = FLOAT if call.dtype.is_float else DType.F32
    operands = [a.to(dtype), b.to(call.weight_format(b) if dtype is FLOAT else dtype)]
    operands += [bias.to(dtype).reshape((1, -1))] if bias else []
    shape, name = (*a.shape[:-1], b.shape[-1]), "linear" if bias else "matmul"
    texts: Any = {"compute_config": call.product_config, **_PLAIN}
    return op(name, *operands, shape=shape, **texts).to(call.dtype)


def addmm(call: AtenCall, bias: Tensor, a: Tensor, b: Tensor, beta: Number, alpha: Number) -> Operand:
    if beta == alpha == 1 and b.rank == 2 and bias.volume == b.shape[1] == bias.with_rank(1).shape[-1]:
        return product(call, a, b, bias)
    result = scaled(product(call, a, b), alpha, call.dtype)
    return elementwise("add", result, scaled(bias, beta, call.dtype), dtype=call.dtype) if beta else result


def linear(call: AtenCall, x: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
    if weight.rank != 2 or (bias and bias.shape != weight.shape[:1]):
        return NotImplemented
    return product(call, x.reshape((-1, x.shape[-1])), weight.swap(0, 1), bias).reshape(call.shape)


LOWERINGS = MappingProxyType(
    {
        "addmm.default": addmm,
        "baddbmm.default": addmm,
        "bmm.default": product,
        "linear": linear,
        "mm.default": product,
    }
)
