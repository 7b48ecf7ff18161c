"""Finds an inserted reshape that hides a wrong shape, or that makes an op combine other elements than before."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

from ...dialect.traits import axis_of, traits_of
from ...dialect.views import RESHAPES
from ...model.program import Function, Op, Value
from ...model.types import TensorType

Shape = tuple[int, ...]

_AXIS_ATTRIBUTES = frozenset(
    {"all_gather_dim", "begins", "dim", "dim0", "dim_arg", "dimension", "permutation", "repeat_dims", "scatter_dim"}
)


def harmful_reshape(function: Function, originals: Mapping[int, Op]) -> str | None:
    """Says which op of the edited function no longer means what its original does."""
    reshaped = _reshaped_values(function)
    if not reshaped:
        return None
    for op in function.ops:
        touched = op.id >= 0 and any(value.id in reshaped for value in op.operands + op.results)
        if touched and not _means_the_same(originals[op.id], op):
            return f"a reshape around {op.place} would put elements along another axis"
    return None


def _reshaped_values(function: Function) -> set[int]:
    """The values that inserted ops lead to from an inserted reshape, and those from which they lead to one."""
    inserted = [op for op in function.ops if op.id < 0]
    after: set[int] = set()
    for op in inserted:
        if op.name in RESHAPES or any(value.id in after for value in op.operands):
            after.update(value.id for value in op.results)
    before: set[int] = set()
    for op in reversed(inserted):
        if op.name in RESHAPES or any(value.id in before for value in op.results):
            before.update(value.id for value in op.operands)
    return after | before


def _means_the_same(old: Op, new: Op) -> bool:
    old_shapes = _shapes(old.operands + old.results)
    new_shapes = _shapes(new.operands + new.results)
    if old_shapes == new_shapes:
        return True
    if len(old_shapes) != len(new_shapes):
        return False
    pairs = list(zip(old_shapes, new_shapes, strict=True))
    names_axes = not _AXIS_ATTRIBUTES.isdisjoint(old.attributes)
    respelled = all(_is_respelling(a, b, names_axes) for a, b in pairs)
    if _shapes(old.operands) == _shapes(new.operands):
        # The op computes what it did, so its result was declared wrongly. Only the spelling of a shape is excused.
        return respelled
    if traits_of(old.name).broadcasts:
        return _broadcast_runs(old_shapes) == _broadcast_runs(new_shapes)
    if names_axes:
        old_splits = [_around_axis(old, shape) for shape in old_shapes]
        new_splits = [_around_axis(new, shape) for shape in new_shapes]
        return None not in old_splits and old_splits == new_splits
    if all(a[-2:] == b[-2:] for a, b in pairs):
        # Before the last two axes there are only batches.
        old_batches = [shape[:-2] for shape in old_shapes]
        new_batches = [shape[:-2] for shape in new_shapes]
        return _broadcast_runs(old_batches) == _broadcast_runs(new_batches)
    return respelled and all(a[-1:] == b[-1:] for a, b in pairs)


def _is_respelling(a: Shape, b: Shape, names_axes: bool) -> bool:
    """Whether these are two ways to write one shape. An op that names axes would notice a flattened image."""
    if _differ_by_ones(a, b):
        return True
    return not names_axes and _are_one_image(a, b)


def _shapes(values: Sequence[Value]) -> list[Shape]:
    return [value.type.shape for value in values if isinstance(value.type, TensorType)]


def _differ_by_ones(a: Shape, b: Shape) -> bool:
    """Whether one is the other with ones added. 32x1 and 1x32 are not: they are sums over different axes."""
    shorter, longer = sorted((a, b), key=len)
    remaining = iter(longer)
    return math.prod(a) == math.prod(b) and all(size in remaining for size in shorter)


def _are_one_image(a: Shape, b: Shape) -> bool:
    """Whether one is NxHxWxC, and the other is that as TTNN flattens it: 1x1x(NHW)xC."""
    if len(a) != 4 or len(b) != 4:
        return False
    return a == (1, 1, math.prod(b[:3]), b[3]) or b == (1, 1, math.prod(a[:3]), a[3])


def _broadcast_runs(shapes: Sequence[Shape]) -> list[list[int]]:
    """Each shape's sizes, once neighbouring axes along which the same shapes are broadcast have been merged."""
    rank = max(map(len, shapes))
    aligned = [with_rank(shape, rank) for shape in shapes]
    # For each axis, the size of every shape along it.
    axes = [sizes for sizes in zip(*aligned, strict=True) if set(sizes) != {1}]
    merged = []
    for _, run in groupby(axes, key=lambda sizes: [size == 1 for size in sizes]):
        merged.append([math.prod(sizes) for sizes in zip(*run, strict=True)])
    return merged


def with_rank(shape: Shape, rank: int) -> Shape:
    """The shape with ones in front, as broadcasting sees it."""
    return (1,) * (rank - len(shape)) + shape


def _around_axis(op: Op, shape: Shape) -> tuple[int, int, int] | None:
    """The number of elements before, along and after the op's axis."""
    axis = axis_of(op, len(shape))
    if axis is None:
        return None
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])
