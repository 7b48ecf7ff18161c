"""Ops that move, repeat or select elements."""

from __future__ import annotations

import re
from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import EXACT, Array, Exact, Ints, NotComputable
from ..semantics import computes, in_both, moves

SCATTER_REDUCTIONS: Any = (("sum", np.add), ("prod", np.multiply), ("max", np.maximum), ("min", np.minimum))


def reshape(x: Array, *, shape: Ints) -> Any:
    return x.reshape(shape)


def permute(x: Array, *, permutation: Ints) -> Any:
    return x.transpose(permutation)


def transpose(x: Array, *, dim0: int, dim1: int) -> Any:
    return x.swapaxes(dim0, dim1)


def rearrange(x: Array, *, pattern: str, shape: Ints) -> Any:
    """Follows a pattern such as `b (h w) c -> b c h w`. The two shapes must settle the size of every axis."""
    before, after = (axis_groups(side) for side in pattern.split("->"))
    groups = list(zip(before + after, x.shape + shape, strict=True))
    names = [name for group in before for name in group]
    sizes: dict[str, int] = {}
    for _ in names:
        for group, size in groups:
            unknown = [name for name in group if name not in sizes]
            if len(unknown) == 1:
                sizes[unknown[0]] = size // int(np.prod([sizes.get(name, 1) for name in group]))
    order = [names.index(name) for group in after for name in group]
    return x.reshape([sizes[name] for name in names]).transpose(order)


def axis_groups(side: str) -> list[list[str]]:
    """For each dimension on one side of a pattern, the names of the axes that it merges."""
    return [(grouped or single).split() for grouped, single in re.findall(r"\(([^)]*)\)|(\w+)", side)]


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
    first = tuple(int(index) for index in begins.ravel())
    last = tuple(int(index) for index in ends.ravel())
    if not step:
        step = (1,) * x.ndim
    return slice_static(x, begins=first, ends=last, step=step)


def slice_axis(x: Array, *, dim: int, begin: int, end: int, step: int) -> Any:
    return np.take(x, np.arange(x.shape[dim])[begin:end:step], dim)


def index_select(x: Array, *, dim: int, begin: int, length: int, stride: int = 0) -> Any:
    """Takes `length` elements at `begin`, and again at every `stride` after it, unless that is zero."""
    starts = np.arange(begin, x.shape[dim], stride or x.shape[dim])
    positions = (starts[:, None] + np.arange(length)).ravel()
    return np.take(x, positions[positions < x.shape[dim]], dim)


def pad(x: Array, *, padding: Ints, value: float) -> Any:
    """Pads before and after each of the last axes. A negative padding cuts elements off."""
    unpadded = [(0, 0)] * (x.ndim - len(padding) // 2)
    pairs = unpadded + list(zip(padding[::2], padding[1::2], strict=True))
    padded = np.pad(x, np.maximum(pairs, 0), constant_values=value)
    kept = [slice(max(-before, 0), after if after < 0 else None) for before, after in pairs]
    return padded[tuple(kept)]


def as_indices(indices: Array, count: int) -> Any:
    """The values as indices into `count` things. Raises `NotComputable` if one is out of range."""
    indices = indices.astype(np.int64)
    wrong = indices[(indices < 0) | (indices >= count)]
    if wrong.size:
        raise NotComputable(f"with these inputs it gets the index {wrong[0]}, and only 0 to {count - 1} exist")
    return indices


def embedding(indices: Array, table: Array) -> Any:
    rows = table.reshape(-1, table.shape[-1])
    return rows[as_indices(indices, len(rows))]


def embedding_backward(indices: Array, table: Array, gradient: Array, *, math: Exact = EXACT) -> Any:
    count, width = table.shape[-2:]
    return math.sum_by_index(gradient.reshape(-1, width), as_indices(indices, count).ravel(), count)


def addressed(x: Array, indices: Array, dim: int) -> Any:
    """Each element's own position, with its index in place of the coordinate on `dim`."""
    positions = list(np.indices(indices.shape, sparse=True))
    positions[dim] = as_indices(indices, x.shape[dim])
    return tuple(positions)


def gather(x: Array, indices: Array, *, dim: int) -> Any:
    return x[addressed(x, indices, dim)]


def scatter(x: Array, indices: Array, updates: Array, *, dim: int, scatter_reduce_type: str = "invalid") -> Any:
    result = x.copy()
    updates = updates[tuple(slice(size) for size in indices.shape)]
    if scatter_reduce_type == "invalid":
        result[addressed(x, indices, dim)] = updates
    else:
        reduction = dict(SCATTER_REDUCTIONS)[scatter_reduce_type]
        reduction.at(result, addressed(x, indices, dim), updates)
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
        "ttir.rearrange": moves(rearrange),
        "ttir.reverse": moves(reverse),
        "ttir.squeeze": moves(reshape, "dim"),
        "ttir.unsqueeze": moves(reshape, "dim"),
        "ttnn.embedding_bw": computes(embedding_backward),
    }
)
