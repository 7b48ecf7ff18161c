"""ttrt's `golden_results.json`."""

from __future__ import annotations

import json

from ...model.accuracy import Accuracy, Score


def golden_results(accuracy: Accuracy) -> str:
    """The scores by location, and then by device."""
    results = {location: {"0": _entry(score, accuracy)} for location, score in _scores(accuracy).items()}
    return json.dumps(results, indent=2) + "\n"


def _scores(accuracy: Accuracy) -> dict[str, Score]:
    """Of the ops that share a location, the last counts, unless an earlier one failed."""
    rows = [(row.step, row.place.location, row.accumulated) for row in accuracy.ops]
    rows += [(output.step, output.place.location, output) for output in accuracy.outputs]
    scores: dict[str, Score] = {}
    for _, location, score in sorted(rows, key=lambda row: row[0]):
        if location not in scores or scores[location].passed or not score.passed:
            scores[location] = score
    return scores


def _entry(score: Score, accuracy: Accuracy) -> dict[str, object]:
    return {
        "expected_pcc": accuracy.tolerance.pcc,
        "actual_pcc": score.pcc,
        "atol": accuracy.tolerance.atol,
        "rtol": accuracy.tolerance.rtol,
        "allclose": score.allclose,
        "max": score.max_error,
        "mean_absolute_error": score.mean_error,
        "root_mean_square_error": score.rms_error,
        "cosine_similarity": score.cosine,
        "relative_rms": score.rel_rms,
        "values": accuracy.values,
    }
