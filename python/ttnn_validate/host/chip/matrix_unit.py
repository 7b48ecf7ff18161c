"""The matrix unit under one compute config: its sums, its element-wise products and its matmuls."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...dialect.vocabulary import Compute
from ...model.types import TILE
from ..exact import EXACT, Array
from .formats import BF16_BITS, cut, fits_in, nearest_away, round_away, unit
from .groups import aligned_product, alignment_shows
from .patches import each_element
from .product import ALIGNED_BITS, NARROW, PASSES, WIDE, Summation, parts


class MatrixUnit:
    """Cuts every operand, and leaves every result in the accumulator's format."""

    def __init__(self, compute: Compute, *, result_is_float32: bool) -> None:
        self._passes = compute.passes
        self._float32_accumulator = compute.fp32_dest_acc_en
        self._operand_bits = WIDE.all_bits if self._float32_accumulator else BF16_BITS
        self._result_is_float32 = result_is_float32

    def accumulated(self, x: Array) -> Array:
        """The values as the accumulator holds them."""
        return np.asarray(x, np.float32) if self._float32_accumulator else round_away(x)

    def add(self, a: Array, b: Array) -> Array:
        """`a + b`, after each is rounded to the places that the adder keeps below the larger."""
        return each_element(self._add, a, b)

    def _add(self, a: Array, b: Array) -> Array:
        a = cut(a, self._operand_bits)
        b = cut(b, self._operand_bits)
        grain = unit(np.maximum(np.abs(a), np.abs(b))) / np.float32(2**ALIGNED_BITS)
        return self.accumulated((nearest_away(a / grain) + nearest_away(b / grain)) * grain)

    def multiply(self, narrow: Array, wide: Array) -> Array:
        """Element by element. A bfloat16 accumulator rounds after each pass."""
        if self._float32_accumulator:
            return self._by_passes(np.multiply, wide, narrow)
        wide_parts = parts(wide, WIDE, BF16_BITS)
        narrow_parts = parts(narrow, NARROW, BF16_BITS)
        first = total = round_away(wide_parts[0] * narrow_parts[0])
        for wide_part, narrow_part in PASSES[1 : self._passes]:
            total = round_away(total + wide_parts[wide_part] * narrow_parts[narrow_part])
        # An infinity times a low part of zero is no NaN on the chip.
        return np.where(np.isfinite(first), total, first)

    def product(
        self, wide: Array, narrow: Array, *, chunk: int = TILE, block: int = 0, start: Array | None = None
    ) -> Array:
        """`start + wide @ narrow`. `Summation` says what `chunk` and `block` are."""
        if self._float32_accumulator or not wide.size or not narrow.size:
            product = self._float32_product(wide, narrow)
            return product if start is None else product + start
        # Numba is slow to import.
        from .kernel import fast_product

        return fast_product(wide, narrow, Summation(self._passes, chunk=chunk, block=block), start=start)

    def _float32_product(self, wide: Array, narrow: Array) -> Array:
        if wide.size and narrow.size and alignment_shows(wide, narrow, in_float32=self._result_is_float32):
            return aligned_product(wide, narrow, self._passes)
        return self._by_passes(EXACT.matmul, wide, narrow)

    def _by_passes(self, operation: Callable[[Array, Array], Array], wide: Array, narrow: Array) -> Array:
        """The sum of the fidelity's passes, without rounding between them. `wide` and `narrow` go to those ports."""
        bits = self._operand_bits
        narrow_bits = NARROW.high_bits if self._passes == 1 else NARROW.all_bits
        narrow_bits = min(bits, narrow_bits)
        # It is the weight, which may be huge, and is mostly narrow enough as it is.
        narrow_taken = narrow if fits_in(narrow, narrow_bits) else cut(narrow, narrow_bits)
        if self._passes == len(PASSES) - 1:
            # Only the product of the two low parts is left out, so no single product gives the sum.
            wide_high, wide_low = parts(wide, WIDE, bits)
            narrow_high = each_element(_finite_high_part, narrow)
            return operation(wide_high, narrow_taken) + operation(wide_low, narrow_high)
        wide_bits = WIDE.all_bits if self._passes == len(PASSES) else WIDE.high_bits
        return operation(cut(wide, min(bits, wide_bits)), narrow_taken)


def _finite_high_part(narrow: Array) -> Array:
    return cut(np.nan_to_num(narrow), NARROW.high_bits)
