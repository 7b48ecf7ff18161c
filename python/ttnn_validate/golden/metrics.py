"""Scores one tensor against its golden.

PCC cannot see a wrong scale, and relative RMS cannot see that a small signal on a large offset is lost, so a tensor
must pass both.
"""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model.accuracy import Score, Tolerance

__all__ = ["compare", "compare_indices", "describe"]

_DEFAULT = Tolerance()
_IDENTICAL = Score(True, 1.0, 0.0, 0.0, True, 0.0, 0.0, 1.0, "")
_NEARLY_CONSTANT = 0.1
"""A golden's deviation over its RMS, below which rounding alone can ruin PCC."""
_ROUNDING_ERROR = 0.01
"""The relative RMS of a few roundings to bfloat16."""
_BF16_MAX = float.fromhex("0x1.fep127")
_CHUNK = 1 << 15
"""Elements at a time, so that the float64 copies stay in the cache."""


def compare(actual: ArrayLike, golden: ArrayLike, tolerance: Tolerance = _DEFAULT) -> Score:
    """Score `actual`. If either holds integers or booleans they must be equal. Raises ValueError if shapes differ."""
    actual, golden = np.asarray(actual), np.asarray(golden)
    if actual.shape != golden.shape:
        raise ValueError(f"the shape is {list(actual.shape)}, but the golden's is {list(golden.shape)}")
    if actual is golden or not golden.size:
        return _IDENTICAL
    actual, golden = _flat(actual), _flat(golden)
    with np.errstate(all="ignore"):
        if actual.dtype.kind == "f" and golden.dtype.kind == "f":
            return _compare_floats(actual, golden, tolerance)
        wrong = np.count_nonzero(actual != golden)
        if not wrong:
            return _IDENTICAL
        score = _compare_floats(actual.astype(np.float64), golden.astype(np.float64), tolerance)
    remark = f"{wrong:,} of {golden.size:,} elements differ, and integers must be equal"
    return replace(score, passed=False, allclose=False, remark=remark)


def compare_indices(
    actual: ArrayLike,
    golden: ArrayLike,
    values: ArrayLike,
    axis: int = -1,
    tolerance: Tolerance = _DEFAULT,
    slack: float = 0.0,
) -> Score:
    """Score the indices of an argmax, top-k or sort of `values` along `axis`. Either index of a tie is right.

    Values that are no more than `slack` apart tie.
    """
    ranked = np.moveaxis(np.asarray(values), axis, -1)
    rows = np.expand_dims(np.arange(math.prod(ranked.shape[:-1])).reshape(ranked.shape[:-1]), axis % ranked.ndim)
    shape = np.shape(golden)
    rows = rows.reshape(shape) if rows.size == math.prod(shape) else np.broadcast_to(rows, shape)
    return compare_choices(actual, golden, ranked.reshape(-1, ranked.shape[-1]), rows, tolerance, slack)


def compare_choices(
    actual: ArrayLike, golden: ArrayLike, table: NDArray[Any], rows: NDArray[Any], tolerance: Tolerance, slack: float
) -> Score:
    """As `compare_indices`, where each element indexes the row of `table` that `rows` gives for it."""
    actual, golden = np.asarray(actual).astype(np.int64), np.asarray(golden).astype(np.int64)
    score = compare(actual, golden, tolerance)
    if score.passed:
        return score
    valid = (np.minimum(actual, golden) >= 0) & (np.maximum(actual, golden) < table.shape[1])
    chosen, best = (table[rows, np.where(valid, index, 0)].astype(np.float64) for index in (actual, golden))
    with np.errstate(invalid="ignore"):
        tied = valid & (actual != golden) & ((chosen == best) | (np.abs(chosen - best) <= slack))
    score = compare(np.where(tied, golden, actual), golden, tolerance)
    if score.passed:
        return replace(score, remark=f"{np.count_nonzero(tied):,} of {golden.size:,} indices differ, all at ties")
    return score


def describe(score: Score) -> str:
    """`PCC 0.9312, relative RMS 0.37`, with enough digits to tell a PCC from 1."""
    digits = 4 if score.pcc < 0.9999 or score.pcc == 1 else 6
    return f"PCC {score.pcc:.{digits}f}, relative RMS {score.rel_rms:.2g}"


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    """bfloat16 and its kin become float32."""
    if array.dtype.kind == "c":
        return np.concatenate([array.real, array.imag], axis=None)
    native = array.dtype.kind in "iub" or array.dtype in (np.float32, np.float64)
    return (array if native else array.astype(np.float32)).reshape(-1)


def _compare_floats(actual: NDArray[Any], golden: NDArray[Any], tolerance: Tolerance) -> Score:
    peak = float(np.max(np.abs([actual.min(), actual.max(), golden.min(), golden.max()])))
    if math.isfinite(peak):
        return _compare_finite(actual, golden, tolerance, peak) if peak else _IDENTICAL
    finite = np.isfinite(actual) & np.isfinite(golden)
    # Masks hold float32's lowest number, which bfloat16 rounds to minus infinity.
    saturated = (np.minimum(actual, golden) >= _BF16_MAX) | (np.maximum(actual, golden) <= -_BF16_MAX)
    wrong = np.count_nonzero(~finite & ~saturated & ~(np.isnan(actual) & np.isnan(golden)))
    if finite.any():
        score = _compare_floats(actual[finite], golden[finite], tolerance)
    else:
        score = replace(_IDENTICAL, remark="no element of it or of its golden is finite")
    if not wrong:
        return score
    remark = f"{wrong:,} of {golden.size:,} elements differ in being NaN or infinite"
    return replace(score, passed=False, pcc=0.0, rel_rms=max(score.rel_rms, 1.0), allclose=False, remark=remark)


def _compare_finite(actual: NDArray[Any], golden: NDArray[Any], tolerance: Tolerance, peak: float) -> Score:
    # Only float64 can hold values whose squares it cannot hold.
    scale = 1.0 if 1e-100 < peak < 1e100 else peak
    # Moments about a point inside the data do not cancel, however large its offset.
    actual_origin, golden_origin = float(actual[0]) / scale, float(golden[0]) / scale
    sums, worst, close = np.zeros(9), 0.0, True
    for start in range(0, golden.size, _CHUNK):
        a, g = (array[start : start + _CHUNK].astype(np.float64) for array in (actual, golden))
        if scale != 1:
            a, g = a / scale, g / scale
        error = np.abs(a - g)
        worst = max(worst, float(error.max()))
        close = close and bool((error <= tolerance.atol / scale + tolerance.rtol * np.abs(g)).all())
        sums[:4] += error.sum(), _dot(error, error), _dot(a, a), _dot(g, g)
        a -= actual_origin
        g -= golden_origin
        sums[4:] += a.sum(), g.sum(), _dot(a, a), _dot(g, g), _dot(a, g)
    if not worst:
        return _IDENTICAL
    mean_error, error_power, actual_power, golden_power, a1, g1, a2, g2, ag = map(float, sums / golden.size)
    actual_spread, golden_spread = math.sqrt(max(a2 - a1 * a1, 0)), math.sqrt(max(g2 - g1 * g1, 0))
    rel_rms = _finite(math.sqrt(error_power / golden_power)) if golden_power else 1.0
    pcc = _correlation(ag - a1 * g1, actual_spread * golden_spread) if golden_spread else None
    passed, remark = _judge(pcc, rel_rms, golden_spread <= _NEARLY_CONSTANT * math.sqrt(golden_power), tolerance)
    if close and not passed:
        passed, remark = True, "every element is within atol and rtol"
    norms = math.sqrt(actual_power) * math.sqrt(golden_power)
    return Score(
        passed,
        float(passed) if pcc is None else pcc,
        rel_rms,
        _finite(worst * scale),
        close,
        _finite(mean_error * scale),
        _finite(math.sqrt(error_power) * scale),
        _correlation((actual_power + golden_power - error_power) / 2, norms),
        remark,
    )


def _judge(pcc: float | None, rel_rms: float, nearly_constant: bool, tolerance: Tolerance) -> tuple[bool, str]:
    if pcc is not None and pcc < tolerance.pcc:
        if nearly_constant and rel_rms <= min(_ROUNDING_ERROR, tolerance.rel_rms):
            return True, "the golden is nearly constant, so PCC measures only rounding"
        return False, f"PCC is below {tolerance.pcc:g}"
    if rel_rms > tolerance.rel_rms:
        return False, f"relative RMS is above {tolerance.rel_rms:g}"
    return True, ""


def _dot(left: NDArray[Any], right: NDArray[Any]) -> float:
    # BLAS would wake its threads for each chunk.
    return float(np.einsum("i,i->", left, right))


def _correlation(covariance: float, spread: float) -> float:
    return max(-1.0, min(1.0, covariance / spread)) if spread else 0.0


def _finite(value: float) -> float:
    return min(value, sys.float_info.max)
