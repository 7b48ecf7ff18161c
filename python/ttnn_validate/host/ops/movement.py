"""Ops that move, repeat or select elements."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, Ints, NotComputable
from ..semantics import computes, in_both, moves

SCATTER_REDUCTIONS: Any = (("sum", np.add), ("prod", np.multiply), ("max", np.maximum), ("min", np.minimum))


def reshape(x: Array, *, shape: Ints) -> Any:
    return x.reshape(shape)


def permute(x: Array, *, permutation: Ints) -> Any:
    return x.transpose(permutation)


def transpose(x: Array, *, dim0: int, dim1: int) -> Any:
    return x.swapaxes(dim0, dim1)


def broadcast(x: Array, *, shape: Ints) -> Any:
    return np.broadcast_to(x, shape)


def repeat(x: Array, *, shape: Ints) -> Any:
    sizes = (1,) * (len(shape) - x.ndim) + x.shape
    return np.tile(x, [wanted // max(size, 1) for wanted, size in zip(shape, sizes, strict=True)])


def repeat_interleave(x: Array, *, repeats: int, dim: int) -> Any:
    return np.repeat(x, repeats, dim)


def concat(*parts: Array, dim: int) -> Any:
    return np.concatenate(parts, dim)


def reverse(x: Array, *, dimensions: Ints) -> Any:
    return np.flip(x, dimensions)


def slice_static(x: Array, *, begins: Ints, ends: Ints, step: Ints) -> Any:
    return x[tuple(map(slice, begins, ends, step))]


def slice_dynamic(x: Array, begins: Array, ends: Array, *, step: Ints | None = None) -> Any:
    first, last = (tuple(map(int, bound.ravel())) for bound in (begins, ends))
    return slice_static(x, begins=first, ends=last, step=step or (1,) * x.ndim)


def slice_axis(x: Array, *, dim: int, begin: int, end: int, step: int) -> Any:
    return np.take(x, np.arange(x.shape[dim])[begin:end:step], dim)


def index_select(x: Array, *, dim: int, begin: int, length: int, stride: int = 0) -> Any:
    starts = np.arange(begin, x.shape[dim], stride or x.shape[dim])
    positions = (starts[:, None] + np.arange(length)).ravel()
    return np.take(x, positions[positions < x.shape[dim]], dim)


def pad(x: Array, *, padding: Ints, value: float) -> Any:
    pairs = [(0, 0)] * (x.ndim - len(padding) // 2) + list(zip(padding[::2], padding[1::2], strict=True))
    padded = np.pad(x, np.maximum(pairs, 0), constant_values=value)
    return padded[tuple(slice(max(-low, 0), min(high, 0) or None) for low, high in pairs)]


def as_indices(indices: Array, count: int) -> Any:
    indices = indices.astype(np.int64)
    wrong = indices[(indices < 0) | (indices >= count)]
    if wrong.size:
        raise NotComputable(f"with these inputs it gets the index {wrong[0]}, and only 0 to {count - 1} exist")
    return indices


def embedding(indices: Array, table: Array) -> Any:
    rows = table.reshape(-1, table.shape[-1])
    return rows[as_indices(indices, len(rows))]


def embedding_backward(indices: Array, table: Array, gradient: Array) -> Any:
    total = np.zeros(table.shape[-2:], np.float32)
    np.add.at(total, as_indices(indices, len(total)).ravel(), gradient.reshape(-1, total.shape[1]))
    return total


def addressed(x: Array, indices: Array, dim: int) -> Any:
    """Each element's own position, with its index in place of the coordinate on `dim`."""
    positions = list(np.indices(indices.shape, sparse=True))
    positions[dim] = as_indices(indices, x.shape[dim])
    return tuple(positions)


def gather(x: Array, indices: Array, *, dim: int) -> Any:
    return x[addressed(x, indices, dim)]


def scatter(x: Array, indices: Array, updates: Array, *, dim: int, scatter_reduce_type: str = "invalid") -> Any:
    result, updates = x.copy(), updates[tuple(map(slice, indices.shape))]
    if scatter_reduce_type == "invalid":
        result[addressed(x, indices, dim)] = updates
    else:
        dict(SCATTER_REDUCTIONS)[scatter_reduce_type].at(result, addressed(x, indices, dim), updates)
    return result


SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "concat": moves(concat),
                "embedding": computes(embedding),
                "gather": computes(gather),
                "pad": moves(pad, "use_multicore"),
                "permute": moves(permute, "pad_value"),
                "repeat": moves(repeat, "repeat_dims", "repeat_dimensions"),
                "repeat_interleave": moves(repeat_interleave),
                "reshape": moves(reshape),
                "scatter": computes(scatter),
                "slice_dynamic": computes(slice_dynamic),
                "slice_static": moves(slice_static),
                "transpose": moves(transpose),
            }
        ),
        "ttir.broadcast": moves(broadcast, "broadcast_dimensions"),
        "ttir.embedding_backward": computes(embedding_backward),
        "ttir.index": moves(slice_axis),
        "ttir.index_select": moves(index_select),
        "ttir.reverse": moves(reverse),
        "ttir.squeeze": moves(reshape, "dim"),
        "ttir.unsqueeze": moves(reshape, "dim"),
        "ttnn.embedding_bw": computes(embedding_backward),
        "ttnn.slice": moves(slice_static),
    }
)
