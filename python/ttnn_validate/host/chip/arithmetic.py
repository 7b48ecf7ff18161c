"""One op's arithmetic as the chip does it."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...model.program import Op
from ...model.types import TILE, DType, TensorType
from ..exact import Array, Exact, Ints
from . import approximate
from .compute import block_tiles, compute_of, weights_dtype
from .formats import BF16_BITS, cut, nearest_away, round_away, stored, unit
from .groups import aligned_product, alignment_shows
from .product import ALIGNED_BITS, NARROW, PASSES, STEP, WIDE, Summation, parts

_PACKER_BLOCKS = 3
"""`packer_l1_acc` has no effect on fewer blocks."""
_TALL_ROWS = 640
"""A column of this many rows is summed in slices, on several cores."""
_SLICE_ROWS = 64


class Chip(Exact):
    """The arithmetic of one op, with its compute config and the format of its result."""

    def __init__(self, op: Op) -> None:
        self._op = op
        self._compute = compute_of(op)
        self._float32_accumulator = self._compute.fp32_dest_acc_en
        self._operand_bits = WIDE.all_bits if self._float32_accumulator else BF16_BITS
        self._result = op.results[0].tensor.dtype if op.results else DType.BF16

    def add(self, a: Array, b: Array) -> Array:
        dtypes = [value.type.dtype for value in self._op.operands if isinstance(value.type, TensorType)]
        if any(dtype is DType.F32 or not dtype.is_float for dtype in dtypes):
            return super().add(a, b)
        total = _aligned_sum(a, b)
        return total if self._result is DType.F32 else round_away(total)

    def scale(self, x: Array, factors: Array) -> Array:
        return self._accumulated(self._by_passes(np.multiply, factors, x))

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
        is_on_the_vector_unit = self._float32_accumulator and self._op.operands[0].tensor.dtype is DType.F32
        if x.dtype.kind != "f" or not x.size or is_on_the_vector_unit:
            return super().sum(x, axes, scale)
        for axis in reversed(axes):
            factor = scale if axis == axes[0] else 1.0
            if axis == x.ndim - 1:
                x = self._row_sums(x, factor)
            else:
                sums = self._column_sums(np.moveaxis(x, axis, 0), factor)
                x = np.moveaxis(sums, 0, axis)
        return x

    def softmax(self, x: Array, stable: bool = True) -> Array:
        if stable:
            largest = x.max(-1, keepdims=True)
            x = self._accumulated(_aligned_sum(self._as_operand(x), -self._as_operand(largest)))
        powers = round_away(approximate.exp(x)) if self._compute.math_approx_mode else self._accumulated(np.exp(x))
        sums = self._row_sums(powers)
        shares = self.scale(powers, self._accumulated(1 / sums))
        # A row that overflows comes out as zeros.
        return np.where(np.isposinf(sums), np.float32(0), shares)

    def normalize(self, x: Array, epsilon: float, center: bool) -> Array:
        inverse_width = np.asarray(1 / x.shape[-1], np.float32)
        if not self._float32_accumulator:
            inverse_width = cut(inverse_width, BF16_BITS)
        if center:
            mean = self._accumulated(self._row_sums(x) * inverse_width)
            x = self._accumulated(self._as_operand(x) - self._as_operand(mean))
        mean_square = self._accumulated(self._row_sums(self.scale(x, x)) * inverse_width)
        with_epsilon = self._accumulated(self._as_operand(mean_square) + np.float32(epsilon))
        return self.scale(x, self._accumulated(1 / np.sqrt(with_epsilon)))

    def _accumulated(self, x: Array) -> Array:
        """The values as the accumulator holds them."""
        return np.asarray(x, np.float32) if self._float32_accumulator else round_away(x)

    def _as_operand(self, x: Array) -> Array:
        """The values as they enter the matrix unit."""
        return cut(x, self._operand_bits)

    def _by_passes(self, operation: Callable[[Array, Array], Array], wide: Array, narrow: Array) -> Array:
        """The sum of the fidelity's passes, without rounding between them. `wide` and `narrow` go to those ports."""
        bits = self._operand_bits
        passes = self._compute.passes
        narrow_bits = NARROW.high_bits if passes == 1 else NARROW.all_bits
        narrow_taken = cut(narrow, min(bits, narrow_bits))
        if passes == len(PASSES) - 1:
            # Only the product of the two low parts is left out, so no single product gives the sum.
            wide_high, wide_low = parts(wide, WIDE, bits)
            narrow_high, _ = parts(np.nan_to_num(narrow), NARROW, bits)
            return operation(wide_high, narrow_taken) + operation(wide_low, narrow_high)
        wide_bits = WIDE.all_bits if passes == len(PASSES) else WIDE.high_bits
        return operation(cut(wide, min(bits, wide_bits)), narrow_taken)

    def _product(
        self, wide: Array, narrow: Array, *, chunk: int = TILE, block: int = 0, start: Array | None = None
    ) -> Array:
        """`start + wide @ narrow` in the op's accumulator. `Summation` says what `chunk` and `block` are."""
        if self._float32_accumulator or not wide.size or not narrow.size:
            product = self._float32_product(wide, narrow)
            return product if start is None else product + start
        # Numba is slow to import.
        from .kernel import fast_product

        summation = Summation(self._compute.passes, chunk=chunk, block=block)
        return fast_product(wide, narrow, summation, start=start)

    def _float32_product(self, wide: Array, narrow: Array) -> Array:
        if wide.size and narrow.size and alignment_shows(wide, narrow, in_float32=self._result is DType.F32):
            return aligned_product(wide, narrow, self._compute.passes)
        return self._by_passes(super().matmul, wide, narrow)

    def _in_blocks(self, a: Array, b: Array, *, block: int, spills: bool) -> Array:
        """`a @ b`, in blocks of the inner dimension. With `spills`, each partial sum takes the result's format."""
        depth = a.shape[-1]
        if self._compute.packer_l1_acc and depth > (_PACKER_BLOCKS - 1) * block:
            return self._product(a, b, block=block)
        if not spills or depth <= block:
            return self._product(a, b)
        total = self._product(a[..., :block], b[..., :block, :])
        for first in range(block, depth, block):
            inner = slice(first, first + block)
            spilled = stored(total, self._result, on_device=True, computed=True)
            total = self._product(a[..., inner], b[..., inner, :], start=spilled)
        return total

    def _row_sums(self, x: Array, factor: float = 1.0) -> Array:
        """The sums over the last axis, times `factor`. The chip multiplies by a bfloat16 column of that factor."""
        constant = cut(np.full((x.shape[-1], 1), factor), BF16_BITS)
        return self._product(x.reshape(-1, x.shape[-1]), constant).reshape(*x.shape[:-1], 1)

    def _column_sums(self, x: Array, factor: float) -> Array:
        columns = x.reshape(len(x), -1)
        if len(x) >= _TALL_ROWS:
            padded = np.pad(columns, ((0, -len(x) % _SLICE_ROWS), (0, 0)))
            slices = padded.reshape(-1, _SLICE_ROWS, columns.shape[1])
            ones = np.ones((1, _SLICE_ROWS), np.float32)
            columns = self._product(ones, slices, chunk=STEP)[:, 0]
        constant = cut(np.full((1, len(columns)), factor), BF16_BITS)
        return self._product(constant, columns, chunk=STEP).reshape(1, *x.shape[1:])


def _aligned_sum(a: Array, b: Array) -> Array:
    """`a + b`, after each is rounded to the places that the adder keeps below the larger."""
    grain = unit(np.maximum(np.abs(a), np.abs(b))) / np.float32(2**ALIGNED_BITS)
    return np.asarray((nearest_away(a / grain) + nearest_away(b / grain)) * grain)
