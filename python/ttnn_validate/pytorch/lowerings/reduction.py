"""Reductions, scans and sorting."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

import torch

from ...dialect import attributes
from ...model.types import TILE, DType
from ..tensors import FLOAT, INTEGER, Form, Operation, Tensor, constant, index_dtype, op
from .call import AtenCall
from .elementwise import as_mask, elementwise

Dims = Sequence[int] | int | None


def axes_of(x: Tensor, dims: Dims) -> list[int]:
    """The dimensions, counted from the front and in order. No dimensions at all stand for every one."""
    if not x.rank:
        return []
    if isinstance(dims, int):
        return [dims % x.rank]
    return sorted({dim % x.rank for dim in dims or range(x.rank)})


def _as_floats(x: Tensor) -> Tensor:
    """TT-NN reduces floats only."""
    return x.to(x.dtype if x.dtype.is_float else DType.F32)


def reduced(name: str, x: Tensor, dims: Dims) -> Tensor:
    """`x`, reduced over these dimensions, which stay with a size of 1."""
    axes = [axis for axis in axes_of(x, dims) if x.shape[axis] != 1]
    if not axes:
        return x
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    texts: Any = {"dim_arg": attributes.ints(axes), "keep_dim": "true", "compute_config": attributes.compute_config()}
    return op(name, _as_floats(x), shape=shape, **texts).to(x.dtype)


def reduce(name: str, call: AtenCall, x: Tensor, dims: Dims = None, *_: Any, **__: Any) -> Tensor:
    return reduced(name, x.to(call.dtype), dims).reshape(call.shape)


def quantify(name: str, call: AtenCall, x: Tensor, dims: Dims = None, keepdim: bool = False) -> Tensor:
    """`all` and `any`, for which an empty list of dimensions means none."""
    mask = as_mask(x)
    if dims != []:
        mask = reduced(name, mask, dims)
    return mask.reshape(call.shape)


def prod(call: AtenCall, x: Tensor, dim: Dims = None, *_: Any, **__: Any) -> Tensor:
    x = x.to(call.float_dtype)
    for axis in axes_of(x, dim):
        shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        x = op("prod", x, shape=shape, dim_arg=attributes.integer(axis, "si64"), keep_dim="true")
    return x.to(call.dtype).reshape(call.shape)


def moments(x: Tensor, dims: Dims) -> tuple[Tensor, Tensor, Tensor]:
    """The mean, `x` less its mean, and the variance."""
    mean = reduced("mean", x, dims)
    centered = elementwise("subtract", x, mean)
    return mean, centered, reduced("mean", op("multiply", centered, centered), dims)


def var_mean(call: AtenCall, x: Tensor, dims: Dims, correction: float | None, **_: Any) -> list[Tensor]:
    mean, _centered, variance = moments(x, dims)
    count = math.prod(x.shape[axis] for axis in axes_of(x, dims))
    degrees_of_freedom = count - (1 if correction is None else correction)
    if degrees_of_freedom != count:
        factor = count / degrees_of_freedom if degrees_of_freedom > 0 else math.inf
        variance = elementwise("multiply", variance, factor)
    return [variance.reshape(call.shape), mean.reshape(call.shape)]


def position(largest: bool, call: AtenCall, x: Tensor, dim: int | None, keepdim: bool = False) -> Tensor:
    """`argmax`, or else `argmin`."""
    x = x.reshape((1, -1)) if dim is None or not x.rank else x.permute(_last(x, dim))
    rows = _as_floats(x.reshape((-1, x.shape[-1])))
    if not largest:
        rows = op("neg", rows)
    rows = rows.to(tiled=False)
    found = op("argmax", rows, shape=(rows.shape[0], 1), dtype=DType.U32, dim=attributes.integer(1), keep_dim="true")
    return found.to(INTEGER).reshape(call.shape)


def _last(x: Tensor, dim: int) -> list[int]:
    """The order that moves one dimension to the end."""
    return sorted(range(x.rank), key=lambda axis: axis == dim % x.rank)


def extreme(name: str, call: AtenCall, x: Tensor, dim: int, keepdim: bool) -> list[Tensor]:
    """`max` or `min` along a dimension, and where each was found."""
    return [reduce(name, call, x, dims=dim), position(name == "max", call, x, dim=dim)]


def scan(name: str, call: AtenCall, x: Tensor, dim: int, **_: Any) -> Tensor:
    x = x.to(call.dtype)
    return op(name, x, dim=attributes.integer(dim % x.rank)) if x.rank else x


def _ranked(name: str, x: Tensor, *, dim: int, count: int | None = None, texts: dict[str, str]) -> Any:
    """The values and the indices of a `sort`, or the first `count` of a `topk`. Both run on the rows of a matrix."""
    if not x.rank:
        return NotImplemented
    moved = _as_floats(x).swap(dim, -1)
    rows = moved.reshape((-1, moved.shape[-1]))
    height, length = rows.shape
    width = count or length
    padded_length = math.ceil(length / TILE) * TILE
    indices_dtype = index_dtype(padded_length) if rows.dtype is FLOAT else DType.U32
    forms = Form((height, width), rows.dtype), Form((height, width), indices_dtype)
    ranking = Operation(name, (rows,), forms, attributes=texts)
    results = ranking.result(0), ranking.result(1).to(INTEGER)
    return [result.reshape((*moved.shape[:-1], width)).swap(dim, -1) for result in results]


def sort(call: AtenCall, x: Tensor, dim: int, descending: bool, stable: bool | None = False) -> Any:
    texts = {"descending": attributes.boolean(descending), "stable": attributes.boolean(stable)}
    return _ranked("sort", x, dim=dim, texts={**texts, "dim": attributes.integer(1, "si8")})


def topk(call: AtenCall, x: Tensor, k: int, dim: int, largest: bool, ordered: bool) -> Any:
    texts = {"k": attributes.integer(k, "i32"), "largest": attributes.boolean(largest), "sorted": "true"}
    return _ranked("topk", x, dim=dim, count=k, texts={**texts, "dim": attributes.integer(1)})


def histogram(call: AtenCall, x: Tensor, bins: int, low: float, high: float) -> Any:
    """Compares each element's bin with every bin."""
    if low == high:
        return NotImplemented
    row = x.to(DType.F32).reshape((1, -1))
    inside = elementwise("multiply", elementwise("ge", row, low), elementwise("le", row, high))
    distances = elementwise("multiply", elementwise("subtract", row, low), bins)
    # The last bin includes its upper edge.
    own_bins = elementwise("minimum", op("floor", elementwise("divide", distances, high - low)), bins - 1)
    matches = elementwise("eq", own_bins, constant(torch.arange(bins, dtype=torch.float32).reshape(-1, 1)))
    return reduced("sum", elementwise("multiply", matches, inside), 1)


LOWERINGS = MappingProxyType(
    {
        **dict.fromkeys(("amax", "max.default"), partial(reduce, "max")),
        **dict.fromkeys(("amin", "min.default"), partial(reduce, "min")),
        "all": partial(quantify, "min"),
        "any": partial(quantify, "max"),
        "argmax": partial(position, True),
        "argmin": partial(position, False),
        "cumprod": partial(scan, "cumprod"),
        "cumsum": partial(scan, "cumsum"),
        "histc": histogram,
        "max.dim": partial(extreme, "max"),
        "mean": partial(reduce, "mean"),
        "min.dim": partial(extreme, "min"),
        "prod": prod,
        "sort": sort,
        "sum": partial(reduce, "sum"),
        "topk": topk,
        "var.correction": lambda *arguments, **options: var_mean(*arguments, **options)[0],
        "var_mean.correction": var_mean,
    }
)
