"""Counts what an op costs the simulator. It is never timed, so that a report does not depend on the machine."""

from __future__ import annotations

import math

from ..dialect.traits import axis_of, traits_of
from ..dialect.vocabulary import Family
from ..model.attributes import Struct
from ..model.program import Op
from ..model.types import TILE, TensorType

_PRODUCTS_FOR_A_UNIT = 48
_WINDOW_POSITIONS_FOR_A_UNIT = 2
_SHORTEST_ROW = 4 * TILE
"""Each row of a row-major tensor is a transfer of its own, and costs at least as much as this many elements."""


def work_of(op: Op) -> int:
    """One unit is one element that is read or written. Arithmetic beyond that is weighed by what it takes."""
    operands = [value.type for value in op.operands if isinstance(value.type, TensorType)]
    results = [value.type for value in op.results if isinstance(value.type, TensorType)]
    arithmetic = _arithmetic(op, operands, results[0]) if operands and results else 0
    return sum(map(_elements, operands + results)) + arithmetic


def _elements(type: TensorType) -> int:
    if type.tiled or type.on_host or not type.shape:
        return math.prod(type.padded_shape)
    return math.prod(type.shape[:-1]) * max(type.shape[-1], _SHORTEST_ROW)


def _arithmetic(op: Op, operands: list[TensorType], result_type: TensorType) -> int:
    traits = traits_of(op.name)
    result = math.prod(result_type.padded_shape)
    first = operands[0].padded_shape
    window = op.attributes.get("kernel_size", ())
    positions = math.prod(window) if isinstance(window, tuple) else window
    if traits.family is Family.MATMUL:
        depth = first[-2] if op.attributes.get("transpose_a") else first[-1]
        return result * depth // _PRODUCTS_FOR_A_UNIT
    if traits.family is Family.CONVOLUTION:
        patches = result // result_type.padded_shape[-1] * positions * max(first[-1], TILE) * _rows_for_a_patch(op)
        channels = max(result_type.padded_shape[-1], TILE)
        return patches + patches * channels // _PRODUCTS_FOR_A_UNIT
    if traits.family is Family.POOL:
        return result * positions // _WINDOW_POSITIONS_FOR_A_UNIT
    if traits.family is Family.ATTENTION:
        keys = operands[1].padded_shape[-2]
        scores = math.prod(first[:-1]) * keys
        return scores + 2 * scores * first[-1] // _PRODUCTS_FOR_A_UNIT
    axis = axis_of(op, len(operands[0].shape))
    if traits.lookup and axis is not None:
        # It makes that axis the rows, however short, and turns them back afterwards.
        length = max(operands[0].shape[axis], 1)
        return 2 * operands[0].volume // length * max(length, _SHORTEST_ROW)
    if traits.index_result == 1:
        # A sorting network.
        return math.prod(first) * max(first, default=1).bit_length() ** 2 // 2
    return 0


def _rows_for_a_patch(convolution: Op) -> int:
    """A convolution in three dimensions pads each block of its result's positions to a whole tile of rows."""
    if convolution.name != "ttnn.conv3d":
        return 1
    config = convolution.attributes.get("conv3d_config")
    sizes = config.fields if isinstance(config, Struct) else {}
    positions = math.prod(max(sizes.get(f"{axis}_out_block", 1), 1) for axis in "thw")
    return math.ceil(TILE / positions)
