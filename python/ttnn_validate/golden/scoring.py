"""Scores the versions of one value against each other, and against its goldens."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..host.exact import Array
from ..host.mesh import PerChip
from ..model.accuracy import Score, Tolerance
from .cancellation import against_terms
from .goldens import Golden, updated_key
from .in_place import score_written_part
from .inputs import Inputs
from .measurement import Check, Measured, OutputFacts
from .metrics import compare
from .rows import wrong_rows
from .versions import Versions

_FOLDED_CONSTANTS = 0.01
"""The relative RMS that two exact runs of one model may differ by, since the compiler rounds what it folds."""
_STRICTER = 10
"""The tolerance between two exact runs is this many times tighter than the user's."""


def lowering_tolerance(tolerance: Tolerance) -> Tolerance:
    """The stricter tolerance between two exact runs, where a small mistake must not pass as rounding."""
    floor = min(tolerance.rel_rms, _FOLDED_CONSTANTS)
    return replace(tolerance, rel_rms=max(tolerance.rel_rms / _STRICTER, floor))


def plain_score(actual: Array, golden: Array, tolerance: Tolerance) -> Score:
    if actual.shape != golden.shape:
        # One of them is the same on every chip.
        actual, golden = np.broadcast_arrays(actual, golden)
    return compare(actual, golden, tolerance)


def score_as(value: Versions, actual: Array, golden: Array, tolerance: Tolerance) -> Score:
    """The score of some version of a value, with the allowances for choices and for terms that cancel."""
    if value.leeway and actual.shape == golden.shape:
        return value.leeway.score(actual, golden, tolerance)
    score = plain_score(actual, golden, tolerance)
    if value.terms and not score.passed:
        return against_terms(score, actual=actual, golden=golden, terms=value.terms, tolerance=tolerance)
    return score


class Scorer:
    """Holds the values of one function against their goldens."""

    def __init__(
        self, inputs: Inputs, goldens: Mapping[int, Sequence[Golden]], tolerance: Tolerance, inexact: Collection[int]
    ) -> None:
        """`inexact` are the values that have no exact version, as far as the run has come."""
        self._inputs = inputs
        self._graph = inputs.graph
        self._goldens = goldens
        self._tolerance = tolerance
        self._inexact = inexact

    def checks(self, value: int, result: Versions) -> tuple[Check, ...]:
        return tuple(self._check(value, result, golden) for golden in self._goldens.get(value, ()))

    def output_facts(self, value: int, result: Versions, measured: Measured, *, with_plain: bool) -> OutputFacts:
        """Like an output's score, they are by its most trusted golden."""
        if measured.checks:
            expected, (actual, plain) = made_comparable(measured.checks[0].golden, result.actual, result.plain)
        else:
            expected, actual, plain = result.exact, result.actual, result.plain

        rows: tuple[int, ...] = ()
        if actual.shape == expected.shape == self._graph.types[value].shape and not result.terms:
            if result.leeway:
                actual = np.where(result.leeway.admits(actual, expected), expected, actual)
            rows = wrong_rows(actual, expected, measured.best, self._tolerance)
        has_plain = with_plain and value not in self._inexact
        return OutputFacts(
            all_nan=result.exact.size > 0 and bool(np.isnan(result.exact).all()),
            bf16_alone=score_as(result, plain, expected, self._tolerance) if has_plain else None,
            wrong_rows=rows,
        )

    def _check(self, value: int, result: Versions, golden: Golden) -> Check:
        expected, (exact, actual) = made_comparable(golden, result.exact, result.actual)
        both_are_exact = golden.is_from_reference and value not in self._inexact
        exact_tolerance = lowering_tolerance(self._tolerance) if both_are_exact else self._tolerance
        whole = Check(
            golden,
            actual=score_as(result, actual, expected, self._tolerance),
            exact=score_as(result, exact, expected, exact_tolerance),
        )

        # For an argument that is written in place, the score of the whole can hide a wrong write.
        position = self._written_argument(value, golden)
        if position is None:
            return whole
        if position in self._graph.updated and not whole.exact.passed:
            return whole
        initial = self._inputs.at(position)
        part = score_written_part(initial=initial, final=exact, golden=expected, tolerance=self._tolerance)
        if part is None or part.passed:
            return whole
        part = replace(part, remark=f"in the elements that are written, {part.remark}")
        return Check(golden, actual=part, exact=part, misses_write=True)

    def _written_argument(self, value: int, golden: Golden) -> int | None:
        """The position of the argument that ends as this value, if it is written or the golden says that it is."""
        if value not in self._graph.final_arguments:
            return None
        position = self._graph.final_arguments.index(value)
        if position in self._graph.updated or golden.stored.key.endswith(updated_key(position)):
            return position
        return None


def made_comparable(golden: Golden, *versions: Array) -> tuple[Array, list[Array]]:
    """The golden's array, and some versions of its value, in forms that can be compared."""
    expected = golden.stored.load()
    arrays = list(versions)
    if not golden.is_from_reference:
        arrays = [_on_first_chip(array) for array in arrays]
    if not isinstance(expected, PerChip):
        expected = expected.reshape(_on_first_chip(arrays[0]).shape)
    if expected.dtype == np.bool_:
        # The chip has no booleans, and to tt-mlir any number but zero is true.
        arrays = [array != 0 for array in arrays]
    return expected, arrays


def _on_first_chip(array: Array) -> Array:
    return np.asarray(array[0, 0]) if isinstance(array, PerChip) else array
