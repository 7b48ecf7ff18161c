"""Ops that read or write elements at indices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
import torch

from ...dialect import attributes
from ...model.types import DType
from ..tensors import FLOAT, INTEGER, NoLowering, Shape, Tensor, constant, full, op
from .call import AtenCall
from .elementwise import Operand, elementwise, where
from .movement import sliced

_REDUCTIONS = MappingProxyType({None: "invalid", "add": "sum", "sum": "sum", "multiply": "prod", "prod": "prod"})


def rows_at(table: Tensor, indices: Tensor) -> Tensor:
    """The rows of a matrix, one for each index."""
    count = indices.volume
    width = table.shape[1]
    if table.dtype is not FLOAT:
        # An embedding is bfloat16.
        return gathered(table, 0, indices.reshape((count, 1)).expand((count, width)))
    operands = indices.reshape((1, count)).to(DType.U32, tiled=False), table.to(tiled=False)
    return op("embedding", *operands, shape=(1, count, width), dtype=table.dtype, tiled=True).reshape((count, width))


def gathered(x: Tensor, dim: int, indices: Tensor) -> Tensor:
    """PyTorch's `gather`. TT-NN's wants two dimensions or more, and `x` no larger than the indices in the others."""
    own_rank = max(x.rank, 1)
    rank = max(x.rank, 2)
    dim = dim % own_rank + rank - own_rank
    x = x.with_rank(rank)
    positions = indices.with_rank(rank).to(DType.U32)
    for axis in range(rank):
        if axis != dim:
            x = sliced(x, axis, end=positions.shape[axis])
    return op("gather", x, positions, shape=positions.shape, dim=attributes.integer(dim)).reshape(indices.shape)


def scattered(x: Tensor, dim: int, indices: Tensor, *, source: Tensor, reduce: str | None = None) -> Tensor:
    if reduce not in _REDUCTIONS:
        raise NoLowering(f"TT-NN's scatter cannot reduce with '{reduce}'")
    operands = [part.with_rank(1).to(tiled=False) for part in (x, indices, source.to(x.dtype))]
    kind = attributes.reduce_type(_REDUCTIONS[reduce])
    result = op("scatter", *operands, dim=attributes.integer(dim % max(x.rank, 1)), scatter_reduce_type=kind)
    return result.to().reshape(x.shape)


def embedding(call: AtenCall, table: Tensor, indices: Tensor, *_: Any) -> Tensor:
    return rows_at(table, indices).reshape(call.shape)


def index_select(call: AtenCall, x: Tensor, dim: int, indices: Tensor) -> Tensor:
    return selected(x.with_rank(1), dim, indices).reshape(call.shape)


def selected(x: Tensor, dim: int, indices: Tensor) -> Tensor:
    moved = x.swap(0, dim)
    rows = rows_at(moved.reshape((moved.shape[0], -1)), indices)
    return rows.reshape((indices.volume, *moved.shape[1:])).swap(0, dim)


def flip(call: AtenCall, x: Tensor, dims: list[int]) -> Tensor:
    for dim in dims:
        if x.rank and x.shape[dim] > 1:
            backwards = torch.arange(x.shape[dim] - 1, -1, -1)
            x = selected(x, dim, constant(backwards))
    return x


class _Subscript:
    """`x[indices]` as rows of a matrix, whose rows are the indexed dimensions and whose columns are the others."""

    def __init__(self, call: AtenCall, x: Tensor, indices: Sequence[Tensor | None]) -> None:
        if _has_mask(call):
            raise NoLowering("what a mask selects has a size that depends on its values")
        given = {dim: index for dim, index in enumerate(indices) if index is not None}
        others = [dim for dim in range(x.rank) if dim not in given]
        self._order = [*given, *others]
        self._moved = x.permute(self._order)
        self.matrix = self._moved.reshape((math.prod(x.shape[dim] for dim in given), -1))
        self.rows = _row_numbers(given, x.shape)
        # The dimensions of the indices stay in place if they are neighbours, and otherwise come first.
        are_neighbours = max(given) - min(given) < len(given)
        place = min(given) if are_neighbours else 0
        sizes = [x.shape[dim] for dim in others]
        self._blocks = math.prod(sizes[:place]), self.rows.volume, math.prod(sizes[place:])
        self.shape = (*sizes[:place], *self.rows.shape, *sizes[place:])

    def from_rows(self, rows: Tensor) -> Tensor:
        before, count, after = self._blocks
        return _with_blocks_swapped(rows, count, before, after).reshape(self.shape)

    def to_rows(self, values: Tensor) -> Tensor:
        return _with_blocks_swapped(values.expand(self.shape), *self._blocks).reshape((self.rows.volume, -1))

    def from_matrix(self, matrix: Tensor) -> Tensor:
        return matrix.reshape(self._moved.shape).permute(np.argsort(self._order).tolist())


def _with_blocks_swapped(x: Tensor, first: int, second: int, rest: int) -> Tensor:
    """The elements of `x`, seen in these three sizes, with the first two swapped. Its shape is left open."""
    if 1 in (first, second):
        # Nothing moves, and tiles would pad a height of 1 to 32.
        return x
    return x.reshape((first, second, rest)).swap(0, 1)


def _row_numbers(indices: dict[int, Tensor], shape: Shape) -> Tensor:
    """The indices of several dimensions as one index into those dimensions flattened."""
    rows: Tensor | None = None
    for dim, index in indices.items():
        # An index may count from the end.
        position = elementwise("remainder", index, shape[dim], dtype=INTEGER)
        if rows is None:
            rows = position
        else:
            start = elementwise("multiply", rows, shape[dim], dtype=INTEGER)
            rows = elementwise("add", start, position, dtype=INTEGER)
    assert rows is not None
    return rows


def _has_mask(call: AtenCall) -> bool:
    return any(index is not None and index.dtype in (torch.bool, torch.uint8) for index in call.arguments[1])


def index(call: AtenCall, x: Tensor, indices: list[Tensor | None]) -> Tensor:
    subscript = _Subscript(call, x, indices)
    return subscript.from_rows(rows_at(subscript.matrix, subscript.rows))


def index_put(call: AtenCall, x: Tensor, indices: list[Any], values: Tensor, accumulate: bool) -> Tensor:
    if _has_mask(call) and len(indices) == 1 and values.volume == 1:
        (mask,) = indices
        mask = mask.reshape(mask.shape + (1,) * (x.rank - mask.rank))
        value = values.reshape(())
        if accumulate:
            value = elementwise("add", x, value, dtype=x.dtype)
        return where(call, mask, chosen=value, otherwise=x)
    subscript = _Subscript(call, x, indices)
    rows = subscript.to_rows(values)
    places = subscript.rows.reshape((-1, 1)).expand(rows.shape)
    written = scattered(subscript.matrix, 0, places, source=rows, reduce="add" if accumulate else None)
    return subscript.from_matrix(written)


def scatter(call: AtenCall, x: Tensor, dim: int, indices: Tensor, source: Operand, reduce: str | None = None) -> Tensor:
    if not isinstance(source, Tensor):
        source = full(indices.shape, source, x.dtype)
    for axis, size in enumerate(indices.shape):
        source = sliced(source, axis, end=size)
    return scattered(x, dim, indices, source=source, reduce=reduce)


def scatter_reduce(
    call: AtenCall, x: Tensor, dim: int, indices: Tensor, source: Tensor, reduce: str, include_self: bool
) -> Tensor:
    if not include_self:
        neutral = 1 if reduce == "prod" else 0
        x = scatter(call, x, dim, indices=indices, source=neutral)
    return scatter(call, x, dim, indices=indices, source=source, reduce=reduce)


def _storage_order(original: Any) -> list[int]:
    """The order of dimensions in which PyTorch's tensor is contiguous."""
    order = sorted(range(original.dim()), key=lambda dim: -original.stride(dim))
    if not original.permute(order).is_contiguous():
        raise NoLowering("its operand is not all of its storage")
    return order


def _places(original: Any, size: list[int], stride: list[int], offset: int | None) -> Any:
    """Where in the operand's storage each element of the view is."""
    start = 0 if offset is None else offset - original.storage_offset()
    last = start + sum((count - 1) * step for count, step in zip(size, stride, strict=True))
    if start < 0 or last >= original.numel():
        raise NoLowering("it reaches outside its operand")
    return torch.arange(original.numel()).as_strided(size, stride, start).flatten()


def as_strided(call: AtenCall, x: Tensor, *view: Any) -> Tensor:
    stored = x.permute(_storage_order(call.arguments[0]))
    places = _places(call.arguments[0], *view)
    if not torch.equal(places, torch.arange(x.volume)):
        stored = gathered(stored.reshape((-1,)), 0, constant(places))
    return stored.reshape(call.shape)


def as_strided_scatter(call: AtenCall, x: Tensor, source: Tensor, *view: Any) -> Tensor:
    order = _storage_order(call.arguments[0])
    places = _places(call.arguments[0], *view)
    stored = x.permute(order)
    if not torch.equal(places, torch.arange(x.volume)):
        source = scattered(stored.reshape((-1,)), 0, constant(places), source=source.reshape((-1,)))
    return source.reshape(stored.shape).permute(np.argsort(order).tolist())


LOWERINGS = MappingProxyType(
    {
        **dict.fromkeys(("_unsafe_index", "index.Tensor"), index),
        **dict.fromkeys(("_unsafe_index_put", "index_put"), index_put),
        **dict.fromkeys(("flip", "rev"), flip),
        "as_strided": as_strided,
        "as_strided_scatter": as_strided_scatter,
        "embedding": embedding,
        "gather": lambda call, x, dim, indices, **_: gathered(x, dim, indices),
        "index_select": index_select,
        "scatter": scatter,
        "scatter_add": partial(scatter, reduce="add"),
        "scatter_reduce": scatter_reduce,
    }
)
