"""The points of the accuracy charts. Each says which golden it is compared with, and where its value came from."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

from ...model.accuracy import VALUES_IN_WORDS, Accuracy, Blame, GoldenOrigin, OpAccuracy, Score
from ...model.text import printable
from ..kernels import origins_in_words
from . import figures

Json = dict[str, Any]

_GOLDENS = MappingProxyType(
    {
        GoldenOrigin.GIVEN: "the golden that was given",
        GoldenOrigin.EMBEDDED: "the golden that the binary holds",
        GoldenOrigin.REFERENCE: "the reference",
        GoldenOrigin.EXACT: "the same graph in exact arithmetic",
    }
)
_EMULATED = "Its values are emulated on the host."


def accuracy_data(accuracy: Accuracy) -> Json:
    """All but the points."""
    origins = origins_in_words(accuracy.kernels) if accuracy.kernels else {}
    return {
        "values": VALUES_IN_WORDS[accuracy.values],
        "limits": {"pcc": accuracy.tolerance.pcc, "rms": accuracy.tolerance.rel_rms},
        "origins": {step: printable(origin) for step, origin in origins.items()},
        "usualOrigin": _usual_origin(accuracy),
        "kernelSteps": [op.step for op in accuracy.kernels.ops if op.chip] if accuracy.kernels else [],
        "hasReference": any(op.golden is GoldenOrigin.REFERENCE or op.counterpart for op in accuracy.ops),
        "blamed": list(dict.fromkeys(blame.step for blame in accuracy.blames)),
    }


def _usual_origin(accuracy: Accuracy) -> str:
    """For an op that has no sentence of its own. A script's calls have theirs in a table."""
    if accuracy.values == "device":
        return "Its values were read from the device."
    return _EMULATED if accuracy.kernels or accuracy.values == "emulated" else ""


def points(accuracy: Accuracy) -> list[Json]:
    """One for the worst result of each op, and one more for an op that was proven to depart from the reference."""
    worst: dict[int, OpAccuracy] = {}
    for op in sorted(accuracy.ops, key=lambda op: (op.accumulated.passed, op.accumulated.pcc)):
        worst.setdefault(op.step, op)
    found = [_measured_point(op) for op in worst.values()]
    for blame in accuracy.blames:
        if blame.against_counterpart:
            found.append(_proof_point(blame, blame.against_counterpart))
    return sorted(found, key=lambda point: point["step"])


def _measured_point(op: OpAccuracy) -> Json:
    against = _GOLDENS[op.golden]
    if op.golden_name:
        against += f" ({op.golden_name})"
    return _point(op.step, op.accumulated, golden=op.golden, against=against, alone=op.alone)


def _proof_point(blame: Blame, score: Score) -> Json:
    against = f"{blame.counterpart} of the reference"
    return _point(blame.step, score, golden=GoldenOrigin.REFERENCE, against=against, alone=None)


def _point(step: int, score: Score, *, golden: GoldenOrigin, against: str, alone: Score | None) -> Json:
    """Without `alone`, the value is exact, and so has no error of its own."""
    return {
        "step": step,
        "passed": score.passed,
        "remark": printable(score.remark),
        "golden": golden,
        "against": printable(against),
        "isExact": alone is None,
        "pcc": score.pcc,
        "rms": score.rel_rms,
        "ownPcc": alone.pcc if alone else None,
        "ownRms": alone.rel_rms if alone else None,
        "pccText": figures.pcc(score.pcc),
        "rmsText": figures.error(score.rel_rms),
        "ownRmsText": figures.error(alone.rel_rms) if alone else None,
    }
