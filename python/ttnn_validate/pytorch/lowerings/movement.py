"""Ops that make tensors, or move elements to places that are known beforehand."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

import torch

from ...dialect import attributes
from ..aten import UNINITIALIZED
from ..tensors import INTEGER, NoLowering, Number, Tensor, full, op, saturated
from .call import AtenCall
from .elementwise import Operand, elementwise, scaled


def sliced(x: Tensor, dim: int, start: int | None = None, end: int | None = None, step: int = 1) -> Tensor:
    """A slice along one dimension, with Python's rules for the bounds."""
    dim %= x.rank
    taken = range(x.shape[dim])[start:end:step]
    if len(taken) == x.shape[dim]:
        return x

    def along(value: int, others: Sequence[int]) -> list[int]:
        return [*others[:dim], value, *others[dim + 1 :]]

    if x.constant and taken and step == 1:
        return x.arranged("narrow", dim, taken.start, len(taken), shape=tuple(along(len(taken), x.shape)))
    return op(
        "slice_static",
        x,
        shape=along(len(taken), x.shape),
        begins=attributes.ints(along(taken.start, [0] * x.rank)),
        ends=attributes.ints(along(taken.stop, x.shape)),
        step=attributes.ints(along(step, [1] * x.rank)),
    )


def joined(parts: Sequence[Tensor], dim: int) -> Tensor:
    parts = [part for part in parts if part.volume]
    first, *others = parts
    if not others:
        return first
    shape = list(first.shape)
    shape[dim] = sum(part.shape[dim] for part in parts)
    return op("concat", *parts, shape=shape, dim=attributes.integer(dim % first.rank))


def padded(x: Tensor, sizes: tuple[int, int], value: float = 0.0) -> Tensor:
    """`x`, with `value` after the ends of its last two dimensions, so that they have these sizes."""
    shape = (*x.shape[:-2], *sizes)
    if shape == x.shape:
        return x
    widths = [width for old, new in zip(x.shape, shape, strict=True) for width in (0, new - old)]
    texts: Any = {"padding": attributes.array(widths), "value": attributes.number(value), "use_multicore": "true"}
    return op("pad", x, shape=shape, **texts)


def _end_after(index: int) -> int | None:
    """The end of a slice whose last element is at `index`, which may count from the back."""
    return None if index == -1 else index + 1


def reshape(call: AtenCall, x: Tensor, *_: Any, **__: Any) -> Tensor:
    return x.reshape(call.shape)


def broadcast_in_dim(call: AtenCall, x: Tensor, shape: list[int], dims: list[int]) -> Tensor:
    sizes = dict(zip(dims, x.shape, strict=True))
    return x.reshape([sizes.get(dim, 1) for dim in range(len(shape))]).expand(shape)


def repeat(call: AtenCall, x: Tensor, counts: list[int]) -> Tensor:
    x = x.with_rank(len(counts))
    return x if x.shape == call.shape else op("repeat", x, shape=call.shape, repeat_dims=attributes.shape(counts))


def select(call: AtenCall, x: Tensor, dim: int, index: int) -> Tensor:
    return sliced(x, dim, start=index, end=_end_after(index)).reshape(call.shape)


def split(call: AtenCall, x: Tensor, sizes: Any, dim: int) -> list[Tensor]:
    ends = itertools.accumulate((part.shape[dim] for part in call.results), initial=0)
    return [sliced(x, dim, start=start, end=end) for start, end in itertools.pairwise(ends)]


def slice_scatter(
    call: AtenCall, x: Tensor, source: Tensor, dim: int, start: int | None, end: int | None, step: int
) -> Any:
    if step != 1:
        return NotImplemented
    taken = range(x.shape[dim])[start:end]
    before = sliced(x, dim, end=taken.start)
    after = sliced(x, dim, start=taken.start + len(taken))
    return joined([before, source.to(x.dtype), after], dim)


def select_scatter(call: AtenCall, x: Tensor, source: Tensor, dim: int, index: int) -> Any:
    end = _end_after(index)
    place = sliced(x, dim, start=index, end=end)
    return slice_scatter(call, x, source.reshape(place.shape), dim=dim, start=index, end=end, step=1)


def constant_pad(call: AtenCall, x: Tensor, widths: list[int], value: Number) -> Tensor:
    """Joins borders to `x`, since TT-NN pads tiles at the end only, and only the last dimensions."""
    # The widths are pairs, the last dimension's first. One that is negative cuts elements off.
    for dim, before, after in zip(itertools.count(-1, -1), widths[::2], widths[1::2]):
        x = sliced(x, dim, start=max(-before, 0), end=after if after < 0 else None)
        borders = []
        for width in (before, after):
            shape = list(x.shape)
            shape[dim] = max(width, 0)
            borders.append(full(shape, value, x.dtype))
        x = joined([borders[0], x, borders[1]], dim)
    return x


def filled(call: AtenCall, value: Operand) -> Tensor:
    if isinstance(value, Tensor):
        return value.to(call.dtype).expand(call.shape)
    return full(call.shape, bool(value) if call.is_mask else value, call.dtype)


def arange(call: AtenCall, *bounds: Number, **options: Any) -> Operand:
    """`bounds` is the end alone, or a start, an end and perhaps a step."""
    start = bounds[0] if len(bounds) > 1 else 0
    step = bounds[2] if len(bounds) > 2 else options.get("step", 1)
    return sequence(call, start, step)


def sequence(call: AtenCall, start: Number, step: Number) -> Operand:
    bounds = {"start": 0, "end": call.shape[0], "step": 1}
    texts: Any = {name: attributes.integer(value, "si64") for name, value in bounds.items()}
    counted = op("arange", shape=call.shape, dtype=INTEGER, takes_device=True, tiled=True, **texts).to(call.dtype)
    steps = scaled(counted, saturated(step, call.dtype), call.dtype)
    return elementwise("add", steps, start, dtype=call.dtype) if start else steps


def view(call: AtenCall, x: Tensor, target: Any) -> Tensor:
    if isinstance(target, torch.dtype):
        raise NoLowering("the device holds other bits than PyTorch does")
    return x.reshape(call.shape)


_RESHAPES = (
    *("_reshape_alias", "_unsafe_view", "alias", "alias_copy", "clone", "detach", "detach_copy", "lift_fresh"),
    *("lift_fresh_copy", "squeeze", "squeeze_copy", "unsqueeze", "unsqueeze_copy", "view_of"),
)
_ZEROS = (*UNINITIALIZED, "new_zeros", "zero", "zeros", "zeros_like")

LOWERINGS = MappingProxyType(
    {
        **dict.fromkeys(_RESHAPES, reshape),
        **dict.fromkeys(_ZEROS, lambda call, *_, **__: filled(call, 0)),
        **dict.fromkeys(("new_ones", "ones", "ones_like"), lambda call, *_, **__: filled(call, 1)),
        **dict.fromkeys(("fill", "full", "full_like"), lambda call, _, value, **__: filled(call, value)),
        **dict.fromkeys(("split.Tensor", "split_with_sizes", "split_with_sizes_copy"), split),
        **dict.fromkeys(("view", "view_copy"), view),
        "arange": arange,
        "broadcast_in_dim": broadcast_in_dim,
        "cat": lambda call, parts, dim: joined([part.to(call.dtype) for part in parts], dim),
        "constant_pad_nd": constant_pad,
        "expand": lambda call, x, *_, **__: x.expand(call.shape),
        "iota": lambda call, length, start, step, **_: sequence(call, start, step),
        "new_full": lambda call, x, size, value, **_: filled(call, value),
        "permute": lambda call, x, dims: x.permute(dims),
        "repeat": repeat,
        "scalar_tensor": lambda call, value, **_: filled(call, value),
        "select.int": select,
        "select_scatter": select_scatter,
        "slice.Tensor": lambda call, *arguments: sliced(*arguments),
        "slice_scatter": slice_scatter,
        "t": lambda call, x: x.permute(range(x.rank)[::-1]),
        "transpose.int": lambda call, x, first, second: x.swap(first, second) if x.rank else x,
    }
)
