"""Reductions, scans and sorting."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, call
from .view import Binding, OpView


def reduction(function: str) -> Binding:
    def make(op: OpView) -> Call:
        options = {**op.take(dim="dim_arg", keepdim="keep_dim"), "compute_kernel_config": op.compute_config}
        return call(function, op.input, **options, memory_config=op.memory_config)

    return Binding(make)


def prod(op: OpView) -> Call:
    return call("prod", op.input, **op.take(dim="dim_arg", keepdim="keep_dim"), memory_config=op.memory_config)


def argmax(op: OpView) -> Call:
    op.ignore("use_multicore")  # Older releases choose; TT-NN now does.
    return call("argmax", op.input, **op.take("dim", keepdim="keep_dim"), memory_config=op.memory_config)


def scan(function: str) -> Binding:
    def make(op: OpView) -> Call:
        return call(function, op.input, op["dim"], dtype=op.dtype, memory_config=op.memory_config)

    return Binding(make)


def sampling(op: OpView) -> Call:
    return call("sampling", *op.operands, **op.take("seed"))


def sort(op: OpView) -> Call:
    return call("sort", op.input, **op.take("dim", "descending", "stable"), memory_config=op.memory_config)


def topk(op: OpView) -> Call:
    options = op.take("k", "dim", "largest", "stable", "sorted")
    return call("topk", op.input, **options, memory_config=op.memory_config)


BINDINGS = MappingProxyType(
    {
        **{name: reduction(name) for name in ("max", "mean", "min", "sum")},
        "argmax": Binding(argmax),
        "cumprod": scan("cumprod"),
        "cumsum": scan("cumsum"),
        "prod": Binding(prod),
        "sampling": Binding(sampling),
        "sort": Binding(sort),
        "topk": Binding(topk),
    }
)
