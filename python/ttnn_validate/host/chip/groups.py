"""What the matrix unit loses before its accumulator: it aligns each eight products to the largest of them.

That is about 3e-4 of a product, so it shows only where nothing else is lost: in a float32 accumulator, on operands
that pass the ports whole. An index that a matmul computes is such a case. 31 x 128 + 17 comes out as 3986.
"""

from __future__ import annotations

import numpy as np

from ..exact import Array
from .formats import cut, nearest_away, unit
from .product import ALIGNED_BITS, NARROW, PASSES, STEP, WIDE, parts

_GROUP = STEP // 2
_MOST_FLOAT_PRODUCTS = 1 << 23
"""Each product is rounded by itself, which takes some 100 times as long as an ordinary matmul."""
_PRODUCTS_AT_A_TIME = 1 << 17
_SMALLEST_GRAIN = np.finfo(np.float32).smallest_normal


def alignment_shows(wide: Array, narrow: Array, *, in_float32: bool) -> bool:
    """Whether `aligned_product` is worth its time. `in_float32` says that the result is kept in that format."""
    if _is_whole(wide) and _is_whole(narrow):
        # Small whole numbers are never aligned to more than one.
        largest = float(np.abs(wide).max()) * float(np.abs(narrow).max())
        return largest >= 2 << ALIGNED_BITS
    products = max(wide.size * narrow.shape[-1], narrow.size * wide.shape[-2])
    if not in_float32 or products > _MOST_FLOAT_PRODUCTS:
        return False
    return _passes_whole(wide, WIDE.all_bits) and _passes_whole(narrow, NARROW.all_bits)


def _is_whole(x: Array) -> bool:
    # The first row settles it for nearly all tensors of floats.
    first_row = x[(0,) * (x.ndim - 1)]
    return all(np.array_equal(np.trunc(part), part) and np.isfinite(part).all() for part in (first_row, x))


def _passes_whole(x: Array, bits: int) -> bool:
    return np.array_equal(cut(x, bits), x) and bool(np.isfinite(x).all())


def aligned_product(wide: Array, narrow: Array, passes: int) -> Array:
    """`wide @ narrow` in a float32 accumulator, for finite operands."""
    batch = np.broadcast_shapes(wide.shape[:-2], narrow.shape[:-2])
    wide = np.broadcast_to(wide, batch + wide.shape[-2:])
    narrow = np.broadcast_to(narrow, batch + narrow.shape[-2:])
    result = np.empty((*wide.shape[:-1], narrow.shape[-1]), np.float32)
    for matrix in np.ndindex(*batch):
        result[matrix] = _one_product(wide[matrix], narrow[matrix], passes)
    return result


def _one_product(wide: Array, narrow: Array, passes: int) -> Array:
    # Both become [place in the group, group, row, column].
    a = _in_groups(wide.T)[..., None]
    b = _in_groups(narrow)[:, :, None]
    narrow_parts = parts(b, NARROW, WIDE.all_bits)
    narrow_units = _units(b)
    result = np.zeros((len(wide), narrow.shape[1]))
    rows_at_a_time = max(1, _PRODUCTS_AT_A_TIME // b.size)
    for top in range(0, len(wide), rows_at_a_time):
        rows = slice(top, top + rows_at_a_time)
        wide_parts = parts(a[:, :, rows], WIDE, WIDE.all_bits)
        largest = (_units(a[:, :, rows]) * narrow_units).max(0)
        for wide_part, narrow_part in PASSES[:passes]:
            places = ALIGNED_BITS + wide_part * WIDE.high_bits + narrow_part * NARROW.high_bits
            grain = np.maximum(largest / np.float32(2**places), _SMALLEST_GRAIN)
            grains = nearest_away(wide_parts[wide_part] * narrow_parts[narrow_part] / grain).sum(0)
            result[rows] += (grains * grain).sum(0, np.float64)
    return result


def _in_groups(x: Array) -> Array:
    """A matrix whose first axis is summed over, as [place in the group, group, other axis]."""
    padded = np.pad(np.asarray(x, np.float32), ((0, -len(x) % _GROUP), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, _GROUP, x.shape[1]).swapaxes(0, 1))


def _units(x: Array) -> Array:
    """A factor of zero takes no part in choosing the largest."""
    return np.where(x == 0, np.float32(0), unit(x))
