"""The matrix unit's sums of products, in plain NumPy. `kernel` computes the same, fast; this is its definition."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model.types import TILE
from ..exact import Array
from .formats import BF16_BITS, cut, nearest_away, round_away, round_even, unit

NARROW, WIDE = (5, 10), (7, 11)
"""For each port of the matrix unit, the bits in an operand's high part, and in its high and low parts together."""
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


def parts(x: Array, port: tuple[int, int], bits: int) -> tuple[Array, Array]:
    """The high and the low part of an operand that arrives with `bits` bits."""
    high = cut(x, port[0])
    return high, np.where(np.isfinite(high), cut(x, min(port[1], bits)) - high, np.float32(0))


def plain_product(wide: Array, narrow: Array, summation: Summation, start: Array | None = None) -> Array:
    """`start + wide @ narrow` in a bfloat16 accumulator."""
    left, right, depth = parts(wide, WIDE, BF16_BITS), parts(narrow, NARROW, BF16_BITS), wide.shape[-1]
    zeros = np.zeros_like(wide[..., :1] @ narrow[..., :1, :], np.float32)
    running, total = zeros if start is None else start, zeros
    for first in range(0, depth, summation.chunk):
        if summation.block and first and first % summation.block == 0:
            total = round_even(total + running)
            running = total if first + summation.block >= depth else zeros
        for a, b in PASSES[: summation.passes]:
            for step in range(first, min(first + summation.chunk, depth), STEP):
                halves = (slice(half, half + STEP // 2) for half in (step, step + STEP // 2))
                running = _accumulate(running, *(left[a][..., half] @ right[b][..., half, :] for half in halves))
    return running


def _accumulate(running: Array, first: Array, second: Array) -> Array:
    grain = unit(np.maximum(np.maximum(np.abs(first), np.abs(second)), np.abs(running))) / 2**ALIGNED_BITS
    grains = np.floor(first / grain + 0.5) + np.floor(second / grain + 0.5) + nearest_away(running / grain)
    return round_away(grains * grain)
