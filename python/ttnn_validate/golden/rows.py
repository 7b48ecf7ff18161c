"""Finds the rows of a batch that are wrong while the others are right."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..host.exact import Array
from ..model.accuracy import Score, Tolerance
from ..model.wording import listed
from .departure import PLAINLY_WRONG

_CONTRAST = 4
"""Wrong rows have at least this many times the error of the others. Otherwise all are near the limit."""
_SHORTEST_ROW = 8
"""In an output that passes, a shorter row may be far off by chance."""
_ELEMENTS_AT_ONCE = 1 << 20
_LISTED_ROWS = 6


def wrong_rows(actual: Array, golden: Array, score: Score, tolerance: Tolerance) -> tuple[int, ...]:
    """Positions on the first axis. Empty if all rows are right, or all are wrong. `score` is that of the whole."""
    if not golden.ndim or len(golden) < 2 or not golden.size:
        return ()
    count = len(golden)
    if actual.dtype.kind != "f" or golden.dtype.kind != "f":
        is_wrong = (actual != golden).reshape(count, -1).any(1)
        return () if score.passed or is_wrong.all() else tuple(np.flatnonzero(is_wrong).tolist())

    limit = tolerance.rel_rms
    if score.passed:
        limit = max(limit, PLAINLY_WRONG)
        if score.allclose or score.rel_rms * math.sqrt(count) <= limit or golden.size < _SHORTEST_ROW * count:
            return ()
    errors = _relative_errors(actual, golden)
    is_wrong = errors > limit
    if golden.ndim == 1 or not is_wrong.any() or is_wrong.all():
        return ()
    if errors[is_wrong].min() < _CONTRAST * np.median(errors[~is_wrong]):
        return ()
    return tuple(np.flatnonzero(is_wrong).tolist())


def rows_in_words(rows: Sequence[int], count: int) -> str:
    """As in "only 2 of its 8 rows are wrong: 3 and 5"."""
    numbers = [str(row) for row in rows[:_LISTED_ROWS]]
    if len(rows) > _LISTED_ROWS:
        numbers.append(f"{len(rows) - _LISTED_ROWS:,} more")
    verb = "is" if len(rows) == 1 else "are"
    return f"only {len(rows):,} of its {count:,} rows {verb} wrong: {listed(numbers)}"


def _relative_errors(actual: Array, golden: Array) -> Array:
    """Each row's RMS error, over the RMS of that row or of the whole golden, whichever is larger."""
    count = len(golden)
    step = max(_ELEMENTS_AT_ONCE * count // golden.size, 1)
    error_powers = []
    golden_powers = []
    for start in range(0, count, step):
        expected = golden[start : start + step].astype(np.float64)
        expected = expected.reshape(len(expected), -1)
        found = actual[start : start + step].reshape(expected.shape)
        is_same = (found == expected) | (np.isnan(found) & np.isnan(expected))
        error_powers.append(np.square(np.where(is_same, 0, found - expected)).mean(1))
        golden_powers.append(np.square(np.where(np.isfinite(expected), expected, 0)).mean(1))
    powers = np.concatenate(golden_powers)
    scale = np.maximum(powers, max(powers.mean(), np.finfo(np.float64).tiny))
    return np.asarray(np.nan_to_num(np.sqrt(np.concatenate(error_powers) / scale), nan=np.inf))
