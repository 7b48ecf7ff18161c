"""The matrix unit's sums of products, in plain NumPy. `kernel` computes the same, fast; this is its definition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.types import TILE
from ..exact import Array
from .formats import BF16_BITS, cut, nearest_away, round_away, round_even, unit


class Port(NamedTuple):
    """One of the matrix unit's two inputs. It takes an operand in a high and a low part."""

    high_bits: int
    all_bits: int
    """In the high and the low part together."""


NARROW = Port(high_bits=5, all_bits=10)
WIDE = Port(high_bits=7, all_bits=11)
PASSES = ((0, 0), (0, 1), (1, 0), (1, 1))
"""For each pass, the part that the wide and the narrow port take: 0 for high, 1 for low."""
STEP = 16
"""The products that reach the accumulator at once, in two groups."""
ALIGNED_BITS = 10
"""A bfloat16 accumulator keeps this many places below the largest term."""


@dataclass(frozen=True, slots=True)
class Summation:
    """How a bfloat16 accumulator goes through the inner dimension."""

    passes: int
    chunk: int = TILE
    """All passes run over this many products before the next ones: a tile, or one step."""
    block: int = 0
    """With `packer_l1_acc`, the products that are summed from zero and then added to the total. Otherwise 0."""


def parts(x: Array, port: Port, bits: int) -> tuple[Array, Array]:
    """The high and the low part of an operand that arrives with `bits` bits."""
    high = cut(x, port.high_bits)
    low = cut(x, min(port.all_bits, bits)) - high
    return high, np.where(np.isfinite(high), low, np.float32(0))


def plain_product(wide: Array, narrow: Array, summation: Summation, start: Array | None = None) -> Array:
    """`start + wide @ narrow` in a bfloat16 accumulator."""
    wide_parts = parts(wide, WIDE, BF16_BITS)
    narrow_parts = parts(narrow, NARROW, BF16_BITS)
    depth = wide.shape[-1]
    zeros = np.zeros_like(wide[..., :1] @ narrow[..., :1, :], np.float32)
    running = zeros if start is None else start
    total = zeros
    for first in range(0, depth, summation.chunk):
        if summation.block and first and first % summation.block == 0:
            total = round_even(total + running)
            is_last_block = first + summation.block >= depth
            running = total if is_last_block else zeros
        end = min(first + summation.chunk, depth)
        for wide_part, narrow_part in PASSES[: summation.passes]:
            a = wide_parts[wide_part]
            b = narrow_parts[narrow_part]
            for step in range(first, end, STEP):
                lower = slice(step, step + STEP // 2)
                upper = slice(step + STEP // 2, step + STEP)
                running = _accumulate(running, a[..., lower] @ b[..., lower, :], a[..., upper] @ b[..., upper, :])
    return running


def _accumulate(running: Array, first: Array, second: Array) -> Array:
    """Adds the sums of a step's two groups. Each term is first rounded to the places below the largest."""
    largest = np.maximum(np.maximum(np.abs(first), np.abs(second)), np.abs(running))
    grain = unit(largest) / 2**ALIGNED_BITS
    grains = np.floor(first / grain + 0.5) + np.floor(second / grain + 0.5) + nearest_away(running / grain)
    return round_away(grains * grain)
