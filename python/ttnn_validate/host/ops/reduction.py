"""Reductions, scans and sorting."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact, Ints, accumulator_for
from ..semantics import computes, in_both


def axes_of(x: Array, dims: Ints | int | None) -> Ints:
    """The axes that `dims` names, counted from the front and sorted. No dimensions at all stand for every one."""
    if not x.ndim:
        return ()
    if isinstance(dims, int):
        return (dims % x.ndim,)
    if not dims:
        return tuple(range(x.ndim))
    return tuple(sorted({dim % x.ndim for dim in dims}))


def reduce_sum(x: Array, *, dim_arg: Ints | None = None, math: Exact = EXACT) -> Any:
    return math.sum(x, axes_of(x, dim_arg))


def reduce_mean(x: Array, *, dim_arg: Ints | None = None, math: Exact = EXACT) -> Any:
    axes = axes_of(x, dim_arg)
    count = np.prod([x.shape[axis] for axis in axes], dtype=np.float64)
    return math.sum(x, axes, scale=float(1 / count))


def reduce_max(x: Array, *, dim_arg: Ints | None = None) -> Any:
    return x.max(axes_of(x, dim_arg))


def reduce_min(x: Array, *, dim_arg: Ints | None = None) -> Any:
    return x.min(axes_of(x, dim_arg))


def reduce_prod(x: Array, *, dim_arg: Ints | int | None = None, math: Exact = EXACT) -> Any:
    return math.prod(as_rows(x, dim_arg))


def reduce_and(x: Array, *, dim_arg: Ints | None = None) -> Any:
    return x.all(axes_of(x, dim_arg))


def reduce_or(x: Array, *, dim_arg: Ints | None = None) -> Any:
    return x.any(axes_of(x, dim_arg))


def as_rows(x: Array, dims: Ints | int | None) -> Any:
    """The tensor with `dims` merged into one last axis."""
    axes = axes_of(x, dims)
    moved = np.moveaxis(x, axes, range(-len(axes), 0))
    length = int(np.prod([x.shape[axis] for axis in axes]))
    return moved.reshape(*moved.shape[: x.ndim - len(axes)], length)


def argmax(x: Array, *, dim: int | None = None, dim_arg: Ints | None = None) -> Any:
    return as_rows(x, dim_arg if dim is None else dim).argmax(-1)


def cumsum(x: Array, *, dim: int) -> Any:
    return np.cumsum(x, dim, accumulator_for(x))


def cumprod(x: Array, *, dim: int) -> Any:
    return np.cumprod(x, dim, accumulator_for(x))


def sort(x: Array, *, dim: int = -1, descending: bool = False) -> Any:
    """The sorted values, and where each came from. It is stable in both directions."""
    if descending:
        order_from_the_end = np.argsort(np.flip(x, dim), dim, "stable")
        order = x.shape[dim] - 1 - np.flip(order_from_the_end, dim)
    else:
        order = np.argsort(x, dim, "stable")
    return np.take_along_axis(x, order, dim), order


def topk(x: Array, *, k: int, dim: int = -1, largest: bool = True) -> Any:
    return tuple(np.take(part, range(k), dim) for part in sort(x, dim=dim, descending=largest))


def topk_router(x: Array, weight: Array, bias: Array, *, k: int, math: Exact = EXACT) -> Any:
    logits, experts = topk(math.add(math.matmul(x, weight), bias), k=k)
    return experts, math.softmax(logits)


_REDUCTIONS = (("max", reduce_max), ("mean", reduce_mean), ("min", reduce_min), ("prod", reduce_prod))

SEMANTICS = MappingProxyType(
    {
        # The result's type says whether the dimensions are kept.
        **in_both(
            {
                **{name: computes(function, "keep_dim") for name, function in _REDUCTIONS},
                "argmax": computes(argmax, "keep_dim", "use_multicore"),
                "cumprod": computes(cumprod),
                "cumsum": computes(cumsum),
                "sort": computes(sort, "stable"),
                "sum": computes(reduce_sum, "keep_dim"),
                "topk": computes(topk, "sorted"),
                "topk_router_gpt": computes(topk_router, "num_experts"),
            }
        ),
        "ttir.reduce_and": computes(reduce_and, "keep_dim"),
        "ttir.reduce_or": computes(reduce_or, "keep_dim"),
    }
)
