"""One op's arithmetic as the chip does it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ...dialect.traits import traits_of
from ...dialect.vocabulary import Family
from ...model.chips import WORMHOLE
from ...model.program import Op
from ...model.types import TILE, DType, TensorType
from ..exact import Array, Exact, Ints
from . import approximate
from .compute import block_tiles, compute_of, is_softmax_across_rows, weights_dtype
from .formats import BF16_BITS, cut, round_away, stored
from .matrix_unit import MatrixUnit
from .product import STEP, WIDE

_PACKER_BLOCKS = 3
"""`packer_l1_acc` has no effect on fewer blocks."""
_TALL_ROWS = 640
"""A column of this many rows is summed in slices, on several cores."""
_SLICE_ROWS = 64


class Chip(Exact):
    """The arithmetic of one op on one kind of chip, with its compute config and the format of its result."""

    def __init__(self, op: Op, arch: str = WORMHOLE) -> None:
        self._op = op
        self._compute = compute_of(op, arch)
        self._float32_accumulator = self._compute.fp32_dest_acc_en
        self._operands = [value.type.dtype for value in op.operands if isinstance(value.type, TensorType)]
        self._result = op.results[0].tensor.dtype if op.results else DType.BF16
        self._reduces_on_the_vector_unit = self._float32_accumulator and self._operands[:1] == [DType.F32]
        self._unit = MatrixUnit(self._compute, result_is_float32=self._result is DType.F32)

    def kept(self, x: Array) -> Array:
        return stored(np.asarray(x, np.float32), DType.F32 if self._result is DType.F32 else DType.BF16)

    def add(self, a: Array, b: Array) -> Array:
        is_an_op_of_its_own = traits_of(self._op.name).family is Family.BINARY
        is_on_the_vector_unit = is_an_op_of_its_own and DType.F32 in self._operands
        if is_on_the_vector_unit or not all(dtype.is_float for dtype in self._operands):
            return super().add(a, b)
        total = self._unit.add(a, b)
        return total if self._result is DType.F32 else round_away(total)

    def scale(self, x: Array, factors: Array) -> Array:
        return self._unit.multiply(x, factors)

    def square(self, x: Array) -> Array:
        return super().square(x) if self._reduces_on_the_vector_unit else self._unit.multiply(x, x)

    def transpose(self, x: Array) -> Array:
        return super().transpose(cut(x, WIDE.all_bits) if x.dtype.kind == "f" else x)

    def matmul(self, a: Array, b: Array) -> Array:
        if b.ndim == 2 and a.ndim > 2:
            rows = a.reshape(-1, a.shape[-1])
            return self.matmul(rows, b).reshape(*a.shape[:-1], b.shape[-1])
        spills = self._result.is_block_float and not self._float32_accumulator
        return self._in_blocks(a, b, block=block_tiles(self._op) * TILE, spills=spills)

    def filter(self, patches: Array, weights: Array, rows: int) -> Array:
        groups, depth, width = weights.shape
        side_by_side = weights.swapaxes(0, 1).reshape(depth, -1)
        rounded = stored(side_by_side, weights_dtype(self._op))
        weights = rounded.reshape(depth, groups, width).swapaxes(0, 1)
        # Partial sums pass through the result's format even from a float32 accumulator.
        spills = self._result.is_block_float or (self._float32_accumulator and self._result is not DType.F32)
        tiles_in_a_row = math.ceil(depth / (rows * TILE))
        return self._in_blocks(patches, weights, block=tiles_in_a_row * TILE, spills=spills)

    def sum(self, x: Array, axes: Ints, scale: float = 1.0) -> Array:
        if x.dtype.kind != "f" or not x.size or self._reduces_on_the_vector_unit:
            return super().sum(x, axes, scale)
        for axis in reversed(axes):
            factor = scale if axis == axes[0] else 1.0
            if axis == x.ndim - 1:
                x = self._row_sums(x, factor)
            else:
                sums = self._column_sums(np.moveaxis(x, axis, 0), factor)
                x = np.moveaxis(sums, 0, axis)
        return x

    def sum_by_index(self, rows: Array, indices: Array, count: int) -> Array:
        if self._result is DType.F32:
            return super().sum_by_index(rows, indices, count)
        totals = np.zeros((count, rows.shape[1]), np.float32)
        # The vector unit adds one row at a time, and cuts each sum.
        for index, row in zip(indices, rows, strict=True):
            totals[index] = cut(totals[index] + row, BF16_BITS)
        return totals

    def prod(self, rows: Array) -> Array:
        if rows.dtype.kind != "f" or not rows.size:
            return super().prod(rows)
        factors = np.moveaxis(rows, -1, 0)
        # Many factors are taken a tile at a time, which rounds as often, in far fewer steps.
        whole_tiles = len(factors) - len(factors) % TILE**2
        if whole_tiles:
            tiles = factors[:whole_tiles].reshape(-1, TILE**2, *factors.shape[1:])
            factors = np.concatenate([reduce(self._unit.multiply, tiles), factors[whole_tiles:]])
        return np.asarray(reduce(self._unit.multiply, factors))

    def average(self, terms: Sequence[Array], counts: Array) -> Array:
        factors = cut(1 / counts, BF16_BITS)
        # TT-NN gives only a window of more than one tile a float32 accumulator.
        is_large = len(terms) > TILE
        unit = MatrixUnit(replace(self._compute, fp32_dest_acc_en=is_large), result_is_float32=False)
        if is_large:
            return np.asarray(sum(unit.multiply(term, factors) for term in terms))
        stacked = np.asarray(terms)
        result = np.empty(stacked.shape[1:], np.float32)
        for factor in np.unique(factors):
            places = np.broadcast_to(factors == factor, result.shape)
            constant = np.full((1, len(terms)), factor)
            result[places] = unit.product(constant, stacked[:, places], chunk=STEP)[0]
        return result

    def softmax(self, x: Array, stable: bool = True) -> Array:
        unit = self._unit
        across_rows = is_softmax_across_rows(self._op)
        if stable or across_rows:
            x = unit.add(x, -x.max(-1, keepdims=True))
        if self._compute.math_approx_mode and not across_rows:
            powers = round_away(approximate.exp(x))
        else:
            powers = unit.accumulated(np.exp(x))
        sums = self._row_sums(powers)
        shares = unit.multiply(powers, unit.accumulated(1 / sums))
        # A row that overflows comes out as zeros.
        return np.where(np.isposinf(sums), np.float32(0), shares)

    def normalize(self, x: Array, epsilon: float, center: bool) -> Array:
        unit = self._unit
        inverse_width = np.asarray(1 / x.shape[-1], np.float32)
        if not self._float32_accumulator:
            inverse_width = cut(inverse_width, BF16_BITS)
        if center:
            mean = unit.accumulated(self._row_sums(x) * inverse_width)
            x = unit.add(x, -mean)
        mean_square = unit.accumulated(self._row_sums(unit.multiply(x, x)) * inverse_width)
        return self._over_the_root(x, mean_square, epsilon)

    def standardize(self, x: Array, mean: Array, variance: Array, epsilon: float) -> Array:
        centered = self._unit.add(x, -self._unit.accumulated(mean))
        return self._over_the_root(centered, self._unit.accumulated(variance), epsilon)

    def _over_the_root(self, x: Array, mean_square: Array, epsilon: float) -> Array:
        with_epsilon = self._unit.add(mean_square, np.asarray(epsilon, np.float32))
        return self._unit.multiply(x, self._unit.accumulated(1 / np.sqrt(with_epsilon)))

    def _in_blocks(self, a: Array, b: Array, *, block: int, spills: bool) -> Array:
        """`a @ b`, in blocks of the inner dimension. With `spills`, each partial sum takes the result's format."""
        depth = a.shape[-1]
        if self._compute.packer_l1_acc and depth > (_PACKER_BLOCKS - 1) * block:
            return self._unit.product(a, b, block=block)
        if not spills or depth <= block:
            return self._unit.product(a, b)
        total = self._unit.product(a[..., :block], b[..., :block, :])
        for first in range(block, depth, block):
            inner = slice(first, first + block)
            spilled = stored(total, self._result, on_device=True, computed=True)
            total = self._unit.product(a[..., inner], b[..., inner, :], start=spilled)
        return total

    def _row_sums(self, x: Array, factor: float = 1.0) -> Array:
        """The sums over the last axis, times `factor`. The chip multiplies by a bfloat16 column of that factor."""
        constant = cut(np.full((x.shape[-1], 1), factor), BF16_BITS)
        return self._unit.product(x.reshape(-1, x.shape[-1]), constant).reshape(*x.shape[:-1], 1)

    def _column_sums(self, x: Array, factor: float) -> Array:
        columns = x.reshape(len(x), -1)
        if len(x) >= _TALL_ROWS:
            padded = np.pad(columns, ((0, -len(x) % _SLICE_ROWS), (0, 0)))
            slices = padded.reshape(-1, _SLICE_ROWS, columns.shape[1])
            ones = np.ones((1, _SLICE_ROWS), np.float32)
            columns = self._unit.product(ones, slices, chunk=STEP)[:, 0]
        constant = cut(np.full((1, len(columns)), factor), BF16_BITS)
        return self._unit.product(constant, columns, chunk=STEP).reshape(1, *x.shape[1:])
