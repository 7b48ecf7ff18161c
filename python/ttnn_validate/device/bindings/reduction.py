"""Reductions, scans and sorting."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, call
from . import configs
from .view import Binding, OpView


def reduction(function: str) -> Binding:
    def make(op: OpView) -> Call:
        compute = op.convert("compute_config", configs.compute_config)
        options = op.take(dim="dim_arg", keepdim="keep_dim")
        return call(function, *op.operands, **options, memory_config=op.memory_config, compute_kernel_config=compute)

    return Binding(make)


def argmax(op: OpView) -> Call:
    return call("argmax", *op.operands, **op.take("dim", keepdim="keep_dim"), memory_config=op.memory_config)


def cumsum(op: OpView) -> Call:
    return call("cumsum", *op.operands, op["dim"], dtype=op.dtype, memory_config=op.memory_config)


def sort(op: OpView) -> Call:
    return call("sort", *op.operands, **op.take("dim", "descending", "stable"), memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        **{name: reduction(name) for name in ("max", "mean", "sum")},
        "argmax": Binding(argmax),
        "cumsum": Binding(cumsum),
        "sort": Binding(sort),
    }
)
