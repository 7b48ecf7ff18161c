"""ttrt's `golden_results.json`."""

from __future__ import annotations

import json

from ...model.accuracy import Accuracy, Score


def golden_results(accuracy: Accuracy) -> str:
    """By location, then by device. Of the ops that share a location, the last counts, unless an earlier one failed."""
    scores: dict[str, Score] = {}
    rows = [(row.step, row.place.location, row.accumulated) for row in accuracy.ops]
    rows += [(output.step, output.place.location, output) for output in accuracy.outputs]
    for _, location, score in sorted(rows, key=lambda row: row[0]):
        if location not in scores or scores[location].passed or not score.passed:
            scores[location] = score
    tolerance = accuracy.tolerance
    results = {
        location: {
            "0": {
                "expected_pcc": tolerance.pcc,
                "actual_pcc": score.pcc,
                "atol": tolerance.atol,
                "rtol": tolerance.rtol,
                "allclose": score.allclose,
                "max": score.max_error,
                "mean_absolute_error": score.mean_error,
                "root_mean_square_error": score.rms_error,
                "cosine_similarity": score.cosine,
                "relative_rms": score.rel_rms,
                "values": accuracy.values,
            }
        }
        for location, score in scores.items()
    }
    return json.dumps(results, indent=2) + "\n"
