"""Recipes that keep the op, and repeat, pad or reshape its tensors into what TT-NN takes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...dialect.attributes import integer, number
from ...ir.type_builder import interleaved_like, with_tile_padding
from ...model.program import Value
from ...model.types import TILE, whole_tiles
from ..rewriter import Inapplicable
from .sketch import Sketch

_PREFILL = "ttnn.scaled_dot_product_attention"
_PAGED_DECODE = "ttnn.paged_scaled_dot_product_attention_decode"


def slice_padded_result(sketch: Sketch, axes: Sequence[int]) -> Sequence[Value]:
    """For an op that returns the tile padding of these axes as if it were part of its result."""
    declared = sketch.op.results[0].tensor
    tiled = declared if declared.tiled else interleaved_like(declared, tiled=True)
    return [sketch.corner(sketch.again({}, with_tile_padding(tiled, axes)), declared.shape)]


def repeat_mask(sketch: Sketch, every_axis: bool) -> Sequence[Value]:
    """Spells out the broadcast of an attention's mask: along its last two axes, or along every one."""
    op = sketch.op
    position = 4 if op.name == _PAGED_DECODE else 3
    sizes = op.attributes.get("operandSegmentSizes")
    if isinstance(sizes, tuple) and sizes[position : position + 1] != (1,):
        raise Inapplicable("it has no mask")
    mask = sketch.operand(position)
    query = sketch.operand(0, rank=4).tensor.shape
    keys = sketch.operand(1, rank=4).tensor.shape[2]
    if op.name == _PAGED_DECODE:
        keys *= sketch.operand(3, rank=2).tensor.shape[1]
    # In decoding, the query is [1, batch, heads, width] and the mask is [batch, 1, heads, keys].
    leading = query[:2] if op.name == _PREFILL else (query[1], 1)
    if not every_axis:
        leading = (1, 1, 1, 1, *mask.tensor.shape)[-4:-2]
    repeated = sketch.broadcast(mask, (*leading, query[2], keys))
    return [sketch.again({position: repeated}, sketch.declared_shape())]


def pad_head_width(sketch: Sketch) -> Sequence[Value]:
    """Zeros add nothing to an attention's scores. Its scale must stay that of the old width."""
    query, key, value = (sketch.operand(position, rank=4) for position in range(3))
    *rows, width = query.tensor.shape
    value_width = value.tensor.shape[-1]
    if key.tensor.shape[-1] != width or not width:
        raise Inapplicable("its query and its keys differ in width")
    padded_width = whole_tiles(max(width, value_width))
    padded = {position: sketch.pad(x, 3, padded_width) for position, x in enumerate((query, key, value))}
    scale = sketch.op.attributes.texts.get("scale", number(1 / math.sqrt(width)))
    return [sketch.slice(sketch.again(padded, (*rows, padded_width), scale=scale), 3, 0, value_width)]


def pad_channels(sketch: Sketch) -> Sequence[Value]:
    """For an op that treats each channel of an NHWC image by itself."""
    image = sketch.operand(0, rank=4)
    channels = image.tensor.shape[3]
    padded = sketch.pad(image, 3, whole_tiles(channels))
    result = sketch.again({0: padded}, (*sketch.declared_shape(rank=4)[:3], whole_tiles(channels)))
    return [sketch.slice(result, 3, 0, channels)]


def repeat_batches(sketch: Sketch) -> Sequence[Value]:
    """Spells out the broadcast of a matmul's batch dimensions."""
    factors = [sketch.operand(0), sketch.operand(1)]
    shapes = [factor.tensor.shape for factor in factors]
    if min(map(len, shapes)) < 2:
        raise Inapplicable("one factor is a vector")
    try:
        batch = np.broadcast_shapes(*(shape[:-2] for shape in shapes))
    except ValueError:
        raise Inapplicable("its batches do not broadcast") from None
    repeated = {0: sketch.broadcast(factors[0], (*batch, *shapes[0][-2:]))}
    # TT-NN shares a single matrix among the batches by itself.
    if math.prod(shapes[1][:-2]) > 1:
        repeated[1] = sketch.broadcast(factors[1], (*batch, *shapes[1][-2:]))
    return [sketch.again(repeated, sketch.declared_shape())]


def gather_from_one_row(sketch: Sketch) -> Sequence[Value]:
    vectors = [sketch.operand(position, rank=1) for position in range(2)]
    rows = {position: sketch.reshape(x, (1, x.tensor.volume)) for position, x in enumerate(vectors)}
    gathered = sketch.again(rows, rows[1].tensor.shape, dim=integer(1))
    return [sketch.reshape(gathered, vectors[1].tensor.shape)]


def embed_with_matrices(sketch: Sketch) -> Sequence[Value]:
    indices, table = sketch.operand(0), sketch.operand(1)
    shape = indices.tensor.shape + table.tensor.shape[-1:]
    if len(shape) > 3:
        indices = sketch.reshape(indices, (math.prod(shape[:-2]), shape[-2]))
    if len(table.tensor.shape) > 4:
        table = sketch.reshape(table, table.tensor.shape[-2:])
    return [sketch.reshape(sketch.again({0: indices, 1: table}, indices.tensor.shape + shape[-1:]), shape)]


def fold_affine_operands(sketch: Sketch) -> Sequence[Value]:
    """A group norm takes its weight and its bias row-major, in rows that are as long as a tile's."""
    channels = sketch.declared_shape()[-1:]
    folded = {}
    for position, x in enumerate(sketch.op.operands):
        if position and sketch.operand(position).tensor.shape == channels:
            folded[position] = sketch.reshape(sketch.in_dram(x, tiled=False), (1, 1, channels[0] // TILE, TILE))
    return [sketch.again(folded, sketch.declared_shape())]
