"""Scores an argument that is written in place by the elements that were written."""

from __future__ import annotations

import numpy as np

from ..host.exact import Array
from ..model.accuracy import Score, Tolerance
from .metrics import compare


def score_written_part(*, initial: Array, final: Array, golden: Array, tolerance: Tolerance) -> Score | None:
    """The score of the elements that the graph or the golden changed. None if there are none.

    One token in a long cache is too small a part of it to show in the score of the whole.
    """
    initial, final, golden = np.broadcast_arrays(initial, final, golden)
    written = (final != initial) | (golden != initial)
    if not written.any():
        return None
    return compare(final[written], golden[written], tolerance)
