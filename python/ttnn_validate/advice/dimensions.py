"""Finds the dimensions of an op, each with the types and attributes that must change with it.

TT-NN works out most results' shapes by itself, so one that cannot be told here is left as it is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..dialect import attributes as spell
from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..handlers.case import tensors_among
from ..model.program import Op
from ..model.types import TILE, TensorType
from .resizing import Dimension, Shape, resized_op, with_size
from .windows import window_dimensions

Axis = tuple[int, int]
"""The position of an operand, and one of its axes, counted from the end."""

_FEWEST_TILES = 8
"""A dimension of at least so many tiles is tried in whole tiles."""


def dimensions_of(op: Op) -> list[Dimension]:
    """Those that are larger than their smallest size, the largest first."""
    traits = traits_of(op.name)
    if traits.told_its_geometry:
        found = list(window_dimensions(op))
    elif traits.family is Family.FILL or op.name == "ttnn.repeat":
        found = list(_result_dimensions(op))
    else:
        found = [_operand_dimension(op, axes) for axes in _groups_of_axes(op)]
    return sorted((each for each in found if each.size > each.step), key=lambda each: -each.size)


def _groups_of_axes(op: Op) -> list[list[Axis]]:
    """The axes that must keep equal sizes. As a rule, those are the ones that line up from the end."""
    family = traits_of(op.name).family
    groups: dict[tuple[object, int], list[Axis]] = {}
    for position, type in tensors_among(op.operands).items():
        for axis in range(-len(type.shape), 0):
            role: object = axis
            if family is Family.MATMUL:
                role = _role_in_a_product(op, position, axis)
            elif family is Family.ATTENTION and position > 2 and axis == -1:
                # A mask has a column for each key.
                role = -2
            groups.setdefault((role, type.shape[axis]), []).append((position, axis))
    return list(groups.values())


def _role_in_a_product(op: Op, position: int, axis: int) -> object:
    if axis < -2:
        return axis
    roles = ("MK", "KN", "MN")[min(position, 2)]
    if position < 2 and op.attributes.get(("transpose_a", "transpose_b")[position]):
        roles = roles[::-1]
    return roles[axis]


def _operand_dimension(op: Op, axes: Sequence[Axis]) -> Dimension:
    position, axis = axes[0]
    type = op.operands[position].tensor
    resize = partial(_resize_operands, op, axes)
    return _dimension(type, axis, owner=f"operand {position}", least_step=1, resize=resize)


def _dimension(type: TensorType, axis: int, owner: str, least_step: int, resize: Callable[[int], Op]) -> Dimension:
    size = type.shape[axis]
    unit = {-1: "columns", -2: "rows"}.get(axis, "slices") if len(type.shape) > 1 else "elements"
    in_tiles = axis >= -2 and size >= _FEWEST_TILES * TILE
    step = math.lcm(least_step, TILE) if in_tiles else least_step
    return Dimension(unit, f"dimension {axis % len(type.shape)} of {owner}", size, step, resize)


def _resize_operands(op: Op, axes: Sequence[Axis], size: int) -> Op:
    operands: dict[int, Shape] = {}
    for position, axis in axes:
        operands[position] = with_size(operands.get(position, op.operands[position].tensor.shape), axis, size)
    position, axis = axes[0]
    old_shape = op.operands[position].tensor.shape
    if traits_of(op.name).family is Family.RESHAPE:
        shape = _reshaped_alike(old_shape, op.results[0].tensor.shape, axis, size)
        return resized_op(op, operands, {0: shape}, {"shape": spell.ints(shape)})
    texts = {}
    if op.name == "ttnn.slice_static":
        ends = op.attributes["ends"]
        texts["ends"] = spell.ints(with_size(ends, axis, min(ends[axis], size)))
    result_axis = _axis_in_the_result(op, position, axis)
    results = {}
    for number, type in tensors_among(op.results).items():
        if result_axis and len(type.shape) >= -result_axis and type.shape[result_axis] == old_shape[axis]:
            results[number] = with_size(type.shape, result_axis, size)
    return resized_op(op, operands, results, texts)


def _axis_in_the_result(op: Op, position: int, axis: int) -> int | None:
    """Where the result would have it. None for the inner dimension of a product."""
    if op.name == "ttnn.permute":
        order = op.attributes["permutation"]
        return int(order.index(axis % len(order))) - len(order)
    if traits_of(op.name).family is Family.MATMUL and axis >= -2:
        return {"M": -2, "N": -1}.get(str(_role_in_a_product(op, position, axis)))
    return axis


def _reshaped_alike(source: Shape, target: Shape, axis: int, size: int) -> Shape:
    """The target of a reshape whose source has another size along an axis. Its outermost part there takes it up."""
    before = math.prod(source[:axis])
    for index in range(len(target)):
        if math.prod(target[: index + 1]) > before:
            scaled, rest = divmod(target[index] * size, source[axis])
            if not rest:
                return with_size(target, index, scaled)
    raise ValueError(f"no axis of {target} can follow")


def _result_dimensions(op: Op) -> Iterator[Dimension]:
    """For an op whose attributes say how large its result is."""
    type = op.results[0].tensor
    source = _repeated_shape(op)
    for axis in range(-len(type.shape), 0):
        is_repeated = source[axis] < type.shape[axis]
        resize = partial(_resize_result, op, axis)
        yield _dimension(type, axis, "its result", least_step=source[axis] if is_repeated else 1, resize=resize)


def _repeated_shape(op: Op) -> Shape:
    """That of the operand of a repeat, at the result's rank. A fill repeats one element."""
    rank = len(op.results[0].tensor.shape)
    shape = op.operands[0].tensor.shape if op.name == "ttnn.repeat" else ()
    return (1,) * (rank - len(shape)) + shape


def _resize_result(op: Op, axis: int, size: int) -> Op:
    old_shape = op.results[0].tensor.shape
    shape = with_size(old_shape, axis, size)
    if op.name != "ttnn.repeat":
        if "shape" not in op.attributes:
            raise ValueError("its elements are given")
        return resized_op(op, {}, {0: shape}, {"shape": spell.shape(shape)})
    source = _repeated_shape(op)
    if source[axis] == old_shape[axis]:
        return resized_op(op, {0: with_size(op.operands[0].tensor.shape, axis, size)}, {0: shape})
    repeats = [whole // part for whole, part in zip(shape, source, strict=True)]
    return resized_op(op, {}, {0: shape}, {"repeat_dims": spell.shape(repeats)})
