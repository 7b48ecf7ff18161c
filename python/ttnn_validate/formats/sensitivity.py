"""How much of the tolerance each format of each weight uses up.

A *load* is an error as a share of what is allowed, so 1 is the limit. Each watched value has two: its squared relative
RMS, and its distance from a PCC of 1. The rounding errors of different weights are nearly independent, so their loads
add up, and one measurement for each weight predicts any mix of formats.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..host.exact import Array
from ..model.accuracy import Score
from ..model.formats import FORMATS
from .emulator import Emulator
from .weights import Weight

_LINEAR_UP_TO = 0.1
"""The relative RMS up to which a value's error is taken to be in proportion to the error of an op before it."""
_LEAST_LIMIT = 1e-12
_LARGEST_ERROR = 1e3


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """Both are by weight, and then by format in the order of `FORMATS`."""

    loads: Array
    """With a last axis as `loads_of` gives it."""
    errors: Array
    """The relative RMS of the worst watched value."""


def loads_of(emulator: Emulator, scores: Mapping[int, Score]) -> Array:
    """Two for each watched value. One without a score has no error."""
    tolerance = emulator.tolerance
    loads = np.zeros((len(emulator.watched), 2))
    for row, value in zip(loads, emulator.watched, strict=True):
        if value in scores:
            row[0] = (min(scores[value].rel_rms, _LARGEST_ERROR) / max(tolerance.rel_rms, _LEAST_LIMIT)) ** 2
            # A single element has no PCC.
            if emulator.graph.types[value].volume > 1:
                row[1] = (1 - scores[value].pcc) / max(1 - tolerance.pcc, _LEAST_LIMIT)
    return loads.reshape(-1)


def measure_sensitivity(emulator: Emulator, on_weight: Callable[[], None]) -> Sensitivity:
    """`on_weight` is called as each weight is done."""
    loads = []
    errors = []
    for weight in emulator.weights:
        weight_loads, weight_errors = _of_one_weight(emulator, weight)
        loads.append(weight_loads)
        errors.append(weight_errors)
        on_weight()
    return Sensitivity(np.array(loads), np.array(errors))


def _of_one_weight(emulator: Emulator, weight: Weight) -> tuple[list[Array], list[float]]:
    """Runs the rest of the graph for the narrowest format, and scales that by the op's own error for the others."""
    loads: list[Array] = []
    errors: list[float] = []
    own_errors: list[float] = []
    for dtype in reversed(FORMATS):
        own_errors.append(emulator.own_error(weight, dtype))
        if errors and errors[-1] <= _LINEAR_UP_TO:
            share = own_errors[-1] / own_errors[-2] if own_errors[-2] else 1.0
            loads.append(loads[-1] * share)
            errors.append(errors[-1] * share**0.5)
        else:
            scores = emulator.probe(weight, dtype)
            loads.append(loads_of(emulator, scores))
            errors.append(max((score.rel_rms for score in scores.values()), default=0.0))
    return loads[::-1], errors[::-1]
