"""Recipes for ops whose scratch buffers must hold a whole row, a whole window or a whole result."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...dialect import attributes as spell
from ...ir.type_builder import interleaved_like
from ...model.program import Op, Value
from ..remedies.shardings import largest_divisor
from ..rewriter import Inapplicable
from .sketch import Sketch

_FOLDED_WIDTH = 1024


def swap_long_rows(sketch: Sketch) -> Sequence[Value]:
    """Runs an op that moves elements with its last axis and a short one exchanged."""
    shape = sketch.declared_shape()
    last = len(shape) - 1
    if last < 1:
        raise Inapplicable("it has no other axis")
    # The shortest of the other axes, and one of size 1 only if there is no other.
    axis = min(range(last), key=lambda axis: (shape[axis] == 1, shape[axis]))
    order = list(range(len(shape)))
    order[axis], order[last] = last, axis
    swapped = {}
    for position in range(len(sketch.op.operands)):
        # In rows, a permute has the same limit.
        tiled = sketch.in_dram(sketch.operand(position, rank=len(shape)), tiled=True)
        swapped[position] = sketch.permute(tiled, order)
    type = interleaved_like(sketch.op.results[0].tensor, [shape[axis] for axis in order], tiled=True)
    return [sketch.permute(sketch.again(swapped, type, **_swapped_attributes(sketch.op, order)), order)]


def _swapped_attributes(op: Op, order: Sequence[int]) -> dict[str, str]:
    """The attributes that name an axis, or that have entries for each."""
    rank = len(order)

    def swapped(name: str, per_axis: int = 1) -> list[int]:
        entries = op.attributes[name]
        if not isinstance(entries, tuple) or len(entries) != rank * per_axis:
            raise Inapplicable(f"its {name} does not go through its axes")
        return [entries[axis * per_axis + index] for axis in order for index in range(per_axis)]

    texts = {name: spell.ints(swapped(name)) for name in ("begins", "ends", "step") if name in op.attributes}
    if "padding" in op.attributes:
        texts["padding"] = spell.array(swapped("padding", per_axis=2))
    if "dim" in op.attributes:
        texts["dim"] = spell.integer(order[_axis(op, rank)])
    return texts


def fold_long_rows(sketch: Sketch) -> Sequence[Value]:
    """Runs an op that repeats whole rows on a tensor that has a matrix for each row."""
    op = sketch.op
    x = sketch.in_dram(sketch.operand(0), tiled=True)
    shape = sketch.declared_shape(rank=len(x.tensor.shape))
    if len(shape) < 2 or shape[-1] != x.tensor.shape[-1]:
        raise Inapplicable("it does not leave rows as they are")
    width = largest_divisor(shape[-1], at_most=_FOLDED_WIDTH)
    matrix = (shape[-1] // width, width)
    if "dim" in op.attributes:
        texts = {"dim": spell.integer(_axis(op, len(shape)))}
    else:
        texts = {"repeat_dims": op.attributes.texts["repeat_dims"].replace(">", "x1>")}
    folded = sketch.reshape(x, x.tensor.shape[:-1] + matrix)
    repeated = sketch.again({0: folded}, interleaved_like(x.tensor, shape[:-1] + matrix), **texts)
    return [sketch.reshape(repeated, shape)]


def _axis(op: Op, rank: int) -> int:
    """Its `dim`, counted from the front."""
    if op.attributes["dim"] not in range(-rank, rank):
        raise Inapplicable("it has no such axis")
    return int(op.attributes["dim"] % rank)


def argmax_in_pieces(sketch: Sketch, count: int) -> Sequence[Value]:
    """On row-major input, one core gathers all the partial results. So the longest other axis is cut."""
    x = sketch.operand(0)
    shape = x.tensor.shape
    if "dim" not in sketch.op.attributes or len(shape) < 2:
        raise Inapplicable("it has one result only")
    reduced = _axis(sketch.op, len(shape))
    keeps_it = bool(sketch.op.attributes.get("keep_dim"))
    axis = max((axis for axis in range(len(shape)) if axis != reduced), key=shape.__getitem__)

    def result_shape(sizes: tuple[int, ...]) -> tuple[int, ...]:
        return (*sizes[:reduced], *((1,) if keeps_it else ()), *sizes[reduced + 1 :])

    step = math.ceil(shape[axis] / count)
    results = []
    for start in range(0, shape[axis], step):
        piece = sketch.slice(x, axis, start, min(start + step, shape[axis]))
        results.append(sketch.again({0: piece}, result_shape(piece.tensor.shape)))
    joined_along = axis if keeps_it or axis < reduced else axis - 1
    return [sketch.add("concat", results, result_shape(shape), dim=spell.integer(joined_along))]


def reduce_whole_image(sketch: Sketch, reduction: str) -> Sequence[Value]:
    """For a pool whose one window is the image."""
    attributes = sketch.op.attributes
    height, width = attributes["input_height"], attributes["input_width"]
    if attributes.get("kernel_size") != (height, width) or any(attributes.get("padding", ())):
        raise Inapplicable("its window is not the image")
    batch, channels = attributes["batch_size"], attributes["channels"]
    images = sketch.reshape(sketch.in_dram(sketch.operand(0), tiled=True), (batch, 1, height * width, channels))
    reduced = sketch.add(reduction, [images], (batch, 1, 1, channels), dim_arg=spell.ints([2]), keep_dim="true")
    return [sketch.reshape(reduced, (1, 1, batch, channels))]
