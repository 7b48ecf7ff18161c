"""Scores one tensor against its golden.

PCC cannot see a wrong scale, and relative RMS cannot see that a small signal on a large offset is lost, so a tensor
must pass both.
"""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model.accuracy import Score, Tolerance

__all__ = ["compare", "compare_indices", "describe"]

_DEFAULT = Tolerance()
_IDENTICAL = Score(
    passed=True,
    pcc=1.0,
    rel_rms=0.0,
    max_error=0.0,
    allclose=True,
    mean_error=0.0,
    rms_error=0.0,
    cosine=1.0,
    remark="",
)
_NEARLY_CONSTANT = 0.1
"""A golden's deviation over its RMS, below which rounding alone can ruin PCC."""
_ROUNDING_ERROR = 0.01
"""The relative RMS of a few roundings to bfloat16."""
_BF16_MAX = float.fromhex("0x1.fep127")
_CHUNK = 1 << 15
"""Elements at a time, so that the float64 copies stay in the cache."""
_SAFE_TO_SQUARE = (1e-100, 1e100)
"""Magnitudes outside this range, which only float64 can hold, are scaled before they are squared."""


class _ErrorMeans(NamedTuple):
    """Means over all elements. A power is a mean of squares."""

    error: float
    error_power: float
    actual_power: float
    golden_power: float


class _CentredMeans(NamedTuple):
    """Means over all elements, after each tensor's first element is taken off it, so that no large offset cancels."""

    actual: float
    golden: float
    actual_power: float
    golden_power: float
    product: float


def compare(actual: ArrayLike, golden: ArrayLike, tolerance: Tolerance = _DEFAULT) -> Score:
    """Score `actual`. If either holds integers or booleans they must be equal. Raises ValueError if shapes differ."""
    actual = np.asarray(actual)
    golden = np.asarray(golden)
    if actual.shape != golden.shape:
        raise ValueError(f"the shape is {list(actual.shape)}, but the golden's is {list(golden.shape)}")
    if actual is golden or not golden.size:
        return _IDENTICAL
    actual = _flat(actual)
    golden = _flat(golden)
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
    table = ranked.reshape(-1, ranked.shape[-1])
    row_numbers = np.arange(len(table)).reshape(ranked.shape[:-1])
    rows = np.expand_dims(row_numbers, axis % ranked.ndim)
    shape = np.shape(golden)
    # An argmax has one index for each row, and may have dropped the axis. The others have several.
    rows = rows.reshape(shape) if rows.size == math.prod(shape) else np.broadcast_to(rows, shape)
    return compare_choices(actual, golden, table=table, rows=rows, tolerance=tolerance, slack=slack)


def compare_choices(
    actual: ArrayLike, golden: ArrayLike, *, table: NDArray[Any], rows: NDArray[Any], tolerance: Tolerance, slack: float
) -> Score:
    """As `compare_indices`, where each element indexes the row of `table` that `rows` gives for it."""
    actual = np.asarray(actual).astype(np.int64)
    golden = np.asarray(golden).astype(np.int64)
    score = compare(actual, golden, tolerance)
    if score.passed:
        return score

    tied = (actual != golden) & rank_alike(actual, golden, table=table, rows=rows, slack=slack)
    score = compare(np.where(tied, golden, actual), golden, tolerance)
    if score.passed:
        return replace(score, remark=f"{np.count_nonzero(tied):,} of {golden.size:,} indices differ, all at ties")
    return score


def rank_alike(
    actual: NDArray[Any], golden: NDArray[Any], *, table: NDArray[Any], rows: NDArray[Any], slack: float
) -> NDArray[Any]:
    """For each pair of indices into a row of `table`, whether the values there tie."""
    in_range = (np.minimum(actual, golden) >= 0) & (np.maximum(actual, golden) < table.shape[1])
    chosen = table[rows, np.where(in_range, actual, 0)].astype(np.float64)
    best = table[rows, np.where(in_range, golden, 0)].astype(np.float64)
    with np.errstate(invalid="ignore"):
        # Equal infinities have no difference to measure.
        return np.asarray(in_range & ((chosen == best) | (np.abs(chosen - best) <= slack)))


def describe(score: Score) -> str:
    """A score in words, as in `PCC 0.9312, relative RMS 0.37`. There are enough digits to tell a PCC from 1."""
    digits = 4 if score.pcc < 0.9999 or score.pcc == 1 else 6
    return f"PCC {score.pcc:.{digits}f}, relative RMS {score.rel_rms:.2g}"


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    """The elements in one row. Narrow floats become float32, and a complex number becomes two real ones."""
    if array.dtype.kind == "c":
        return np.concatenate([array.real, array.imag], axis=None)
    if array.dtype.kind not in "iub" and array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float32)
    return array.reshape(-1)


def _compare_floats(actual: NDArray[Any], golden: NDArray[Any], tolerance: Tolerance) -> Score:
    peak = float(np.max(np.abs([actual.min(), actual.max(), golden.min(), golden.max()])))
    if peak == 0:
        return _IDENTICAL
    if math.isfinite(peak):
        return _compare_finite(actual, golden, tolerance=tolerance, peak=peak)

    finite = np.isfinite(actual) & np.isfinite(golden)
    both_nan = np.isnan(actual) & np.isnan(golden)
    # Masks hold float32's lowest number, which bfloat16 rounds to minus infinity.
    both_saturated = (np.minimum(actual, golden) >= _BF16_MAX) | (np.maximum(actual, golden) <= -_BF16_MAX)
    wrong = np.count_nonzero(~(finite | both_nan | both_saturated))
    if finite.any():
        score = _compare_floats(actual[finite], golden[finite], tolerance)
    else:
        score = replace(_IDENTICAL, remark="no element of it or of its golden is finite")
    if not wrong:
        return score
    remark = f"{wrong:,} of {golden.size:,} elements differ in being NaN or infinite"
    return replace(score, passed=False, pcc=0.0, rel_rms=max(score.rel_rms, 1.0), allclose=False, remark=remark)


def _compare_finite(actual: NDArray[Any], golden: NDArray[Any], *, tolerance: Tolerance, peak: float) -> Score:
    """Scores in one pass over the elements. `peak` is the largest magnitude in either tensor."""
    smallest, largest = _SAFE_TO_SQUARE
    scale = 1.0 if smallest < peak < largest else peak
    actual_origin = float(actual[0]) / scale
    golden_origin = float(golden[0]) / scale
    error_sums = np.zeros(len(_ErrorMeans._fields))
    centred_sums = np.zeros(len(_CentredMeans._fields))
    max_error = 0.0
    allclose = True
    for start in range(0, golden.size, _CHUNK):
        a = actual[start : start + _CHUNK].astype(np.float64)
        g = golden[start : start + _CHUNK].astype(np.float64)
        if scale != 1:
            a /= scale
            g /= scale
        error = np.abs(a - g)
        max_error = max(max_error, float(error.max()))
        if allclose:
            allclose = bool((error <= tolerance.atol / scale + tolerance.rtol * np.abs(g)).all())
        error_sums += [error.sum(), _dot(error, error), _dot(a, a), _dot(g, g)]
        a -= actual_origin
        g -= golden_origin
        centred_sums += [a.sum(), g.sum(), _dot(a, a), _dot(g, g), _dot(a, g)]
    if not max_error:
        return _IDENTICAL

    means = _ErrorMeans(*(error_sums / golden.size).tolist())
    centred = _CentredMeans(*(centred_sums / golden.size).tolist())
    actual_spread = math.sqrt(max(centred.actual_power - centred.actual * centred.actual, 0))
    golden_spread = math.sqrt(max(centred.golden_power - centred.golden * centred.golden, 0))
    covariance = centred.product - centred.actual * centred.golden
    pcc = _correlation(covariance, actual_spread * golden_spread) if golden_spread else None
    rel_rms = _finite(math.sqrt(means.error_power / means.golden_power)) if means.golden_power else 1.0
    mean_product = (means.actual_power + means.golden_power - means.error_power) / 2
    cosine = _correlation(mean_product, math.sqrt(means.actual_power) * math.sqrt(means.golden_power))

    nearly_constant = golden_spread <= _NEARLY_CONSTANT * math.sqrt(means.golden_power)
    passed, remark = _judge(pcc, rel_rms, nearly_constant=nearly_constant, tolerance=tolerance)
    if allclose and not passed:
        passed = True
        remark = "every element is within atol and rtol"
    return Score(
        passed=passed,
        pcc=float(passed) if pcc is None else pcc,
        rel_rms=rel_rms,
        max_error=_finite(max_error * scale),
        allclose=allclose,
        mean_error=_finite(means.error * scale),
        rms_error=_finite(math.sqrt(means.error_power) * scale),
        cosine=cosine,
        remark=remark,
    )


def _judge(pcc: float | None, rel_rms: float, *, nearly_constant: bool, tolerance: Tolerance) -> tuple[bool, str]:
    """Whether these figures pass, and the score's remark. `pcc` is None where it is undefined."""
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
