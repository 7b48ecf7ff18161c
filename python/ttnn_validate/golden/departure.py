"""Holds the error of a real kernel against the error that the model of the chip predicts."""

from __future__ import annotations

import numpy as np

from ..host.exact import Array
from ..model.accuracy import Score

NOT_ROUNDING = 0.02
"""A relative RMS that rounding to bfloat16 does not explain."""
PLAINLY_WRONG = 0.25
"""A relative RMS that rounding to none of the chip's formats explains."""
_AGREEMENT = 2
_FLOAT32_NOISE = 1e-6
_UNEXPLAINED = 4


def agrees(actual: Score, predicted: Score) -> bool:
    """Whether each error is within twice the other. Errors that float32 cannot tell apart agree."""
    if actual.passed != predicted.passed:
        return False
    smaller, larger = sorted([actual.rel_rms, predicted.rel_rms])
    return larger <= max(_AGREEMENT * smaller, _FLOAT32_NOISE)


def is_unexplained(actual: Score, predicted: Score, holds_integers: bool) -> bool:
    """Whether the error is far beyond what the chip's arithmetic accounts for."""
    if holds_integers:
        return predicted.passed and not actual.passed
    return actual.rel_rms > _UNEXPLAINED * predicted.rel_rms + NOT_ROUNDING


def where_defined(actual: Array, ideal: Array) -> Array:
    """The result, made right wherever exact arithmetic gives no number.

    Graphs mask such places out, and one that does not is caught at its outputs.
    """
    if ideal.dtype.kind != "f" or np.isfinite(ideal).all():
        return actual
    return np.where(np.isfinite(ideal), actual, ideal)
