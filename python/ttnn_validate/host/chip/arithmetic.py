"""One op's arithmetic as the chip does it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...model.program import Op
from ...model.types import TILE, DType, TensorType
from ..exact import Array, Exact, Ints
from . import approximate
from .compute import block_tiles, compute_of, weights_dtype
from .formats import BF16_BITS, cut, nearest_away, round_away, stored, unit
from .product import ALIGNED_BITS, NARROW, PASSES, STEP, WIDE, Summation, parts

_PACKER_BLOCKS = 3
"""`packer_l1_acc` has no effect on fewer blocks."""
_TALL, _SLICE = 640, 64
"""A column of this many rows is summed in slices, on several cores."""


class Chip(Exact):
    def __init__(self, op: Op) -> None:
        self._op, self._compute = op, compute_of(op)
        self._wide = self._compute.fp32_dest_acc_en
        self._result = op.results[0].tensor.dtype if op.results else DType.BF16

    def add(self, a: Array, b: Array) -> Array:
        dtypes = [value.type.dtype for value in self._op.operands if isinstance(value.type, TensorType)]
        if any(dtype is DType.F32 or not dtype.is_float for dtype in dtypes):
            return super().add(a, b)
        total = _aligned_sum(a, b)
        return total if self._result is DType.F32 else round_away(total)

    def scale(self, x: Array, factors: Array) -> Array:
        return self._kept(self._by_passes(np.multiply, factors, x))

    def matmul(self, a: Array, b: Array) -> Array:
        if b.ndim == 2 and a.ndim > 2:
            return self.matmul(a.reshape(-1, a.shape[-1]), b).reshape(*a.shape[:-1], b.shape[-1])
        parks = self._result.is_block_float and not self._wide
        return self._in_blocks(a, b, block_tiles(self._op) * TILE, parks)

    def filter(self, patches: Array, weights: Array, rows: int) -> Array:
        groups, depth, width = weights.shape
        side_by_side = stored(weights.swapaxes(0, 1).reshape(depth, -1), weights_dtype(self._op))
        weights = side_by_side.reshape(depth, groups, width).swapaxes(0, 1)
        # Partial sums pass through the result's format even from a float32 accumulator.
        parks = self._result.is_block_float or (self._wide and self._result is not DType.F32)
        return self._in_blocks(patches, weights, -(-depth // rows // TILE) * TILE, parks)

    def sum(self, x: Array, axes: Ints, scale: float = 1.0) -> Array:
        if x.dtype.kind != "f" or not x.size:
            return super().sum(x, axes, scale)
        for axis in reversed(axes):
            factor = scale if axis == axes[0] else 1.0
            if axis == x.ndim - 1:
                x = self._row_sums(x, factor)
            else:
                x = np.moveaxis(self._column_sums(np.moveaxis(x, axis, 0), factor), 0, axis)
        return x

    def softmax(self, x: Array, stable: bool = True) -> Array:
        if stable:
            x = self._kept(_aligned_sum(self._read(x), -self._read(x.max(-1, keepdims=True))))
        powers = round_away(approximate.exp(x)) if self._compute.math_approx_mode else self._kept(np.exp(x))
        sums = self._row_sums(powers)
        # A row that overflows comes out as zeros.
        return np.where(np.isposinf(sums), np.float32(0), self.scale(powers, self._kept(1 / sums)))

    def normalize(self, x: Array, epsilon: float, center: bool) -> Array:
        scale = np.asarray(1 / x.shape[-1], np.float32)
        scale = scale if self._wide else cut(scale, BF16_BITS)
        if center:
            x = self._kept(self._read(x) - self._read(self._kept(self._row_sums(x) * scale)))
        power = self._kept(self._row_sums(self.scale(x, x)) * scale)
        return self.scale(x, self._kept(1 / np.sqrt(self._kept(self._read(power) + np.float32(epsilon)))))

    def _kept(self, x: Array) -> Array:
        """As the accumulator holds it."""
        return np.asarray(x, np.float32) if self._wide else round_away(x)

    def _read(self, x: Array) -> Array:
        """As it enters the matrix unit."""
        return cut(x, WIDE[1] if self._wide else BF16_BITS)

    def _by_passes(self, operation: Callable[[Array, Array], Array], wide: Array, narrow: Array) -> Array:
        """The sum of the fidelity's passes, without rounding between them."""
        bits, passes = WIDE[1] if self._wide else BF16_BITS, self._compute.passes
        second = cut(narrow, min(bits, NARROW[passes > 1]))
        if passes != len(PASSES) - 1:
            return operation(cut(wide, min(bits, WIDE[passes == len(PASSES)])), second)
        high, low = parts(wide, WIDE, bits)
        return operation(high, second) + operation(low, parts(np.nan_to_num(narrow), NARROW, bits)[0])

    def _product(
        self, wide: Array, narrow: Array, chunk: int = TILE, block: int = 0, start: Array | None = None
    ) -> Array:
        if self._wide or not wide.size or not narrow.size:
            product = self._by_passes(super().matmul, wide, narrow)
            return product if start is None else product + start
        from .kernel import fast_product

        return fast_product(wide, narrow, Summation(self._compute.passes, chunk, block), start)

    def _in_blocks(self, a: Array, b: Array, block: int, parks: bool) -> Array:
        depth = a.shape[-1]
        if self._compute.packer_l1_acc and depth > (_PACKER_BLOCKS - 1) * block:
            return self._product(a, b, block=block)
        if not parks or depth <= block:
            return self._product(a, b)
        total = self._product(a[..., :block], b[..., :block, :])
        for first in range(block, depth, block):
            parked = stored(total, self._result, on_device=True, computed=True)
            total = self._product(a[..., first : first + block], b[..., first : first + block, :], start=parked)
        return total

    def _row_sums(self, x: Array, factor: float = 1.0) -> Array:
        """A sum is a product with a constant, which is a bfloat16."""
        constant = cut(np.full((x.shape[-1], 1), factor), BF16_BITS)
        return self._product(x.reshape(-1, x.shape[-1]), constant).reshape(*x.shape[:-1], 1)

    def _column_sums(self, x: Array, factor: float) -> Array:
        columns = x.reshape(len(x), -1)
        if len(x) >= _TALL:
            slices = np.pad(columns, ((0, -len(x) % _SLICE), (0, 0))).reshape(-1, _SLICE, columns.shape[1])
            columns = self._product(np.ones((1, _SLICE), np.float32), slices, STEP)[:, 0]
        constant = cut(np.full((1, len(columns)), factor), BF16_BITS)
        return self._product(constant, columns, STEP).reshape(1, *x.shape[1:])


def _aligned_sum(a: Array, b: Array) -> Array:
    grain = unit(np.maximum(np.abs(a), np.abs(b))) / np.float32(2**ALIGNED_BITS)
    return np.asarray((nearest_away(a / grain) + nearest_away(b / grain)) * grain)
