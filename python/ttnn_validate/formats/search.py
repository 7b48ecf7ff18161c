"""Looks for the smallest formats that pass. The planner proposes, and an emulated run, a *trial*, decides."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..host.exact import Array
from ..model.formats import FORMATS
from .emulator import Emulator
from .planner import Plan, Planner
from .sensitivity import Sensitivity, loads_of, measure_sensitivity

_AIMS = 8
"""The most trials that go into finding how far the predictions are off."""
_MARGINS = (0.4, 0.2, 0.1, 0.05, 0.02, 0.01, 0.0, 0.0)
"""Then single changes are tried that are predicted to overshoot by this much. Each failure moves on to the next."""
_MOST_CHANGES = 12
_CAUTIOUS_SHARES = (0.8, 0.4)
_LEAST_ROOM = 1e-3
_LARGEST_STEP = 4.0
_CLOSE_ENOUGH = 1.01


@dataclass(frozen=True, slots=True)
class Trial:
    """One plan on one set of inputs."""

    passed: bool
    pcc: float
    rel_rms: float
    loads: Array


class Sample:
    """One set of inputs, with what is known of it so far. `on_run` is called after each run on the host."""

    def __init__(self, emulator: Emulator, on_run: Callable[[], None]) -> None:
        self.emulator = emulator
        self.trials: dict[Plan, Trial] = {}
        self._on_run = on_run
        self._excused: set[int] = set()

    @cached_property
    def sensitivity(self) -> Sensitivity:
        return measure_sensitivity(self.emulator, self._on_run)

    def trial(self, plan: Plan) -> Trial:
        if plan not in self.trials:
            emulated = self.emulator.emulate([FORMATS[position] for position in plan])
            scores = [emulated.scores[value] for value in self.emulator.judged if value not in self._excused]
            self.trials[plan] = Trial(
                passed=emulated.choices_agree and all(score.passed for score in scores),
                pcc=min((score.pcc for score in scores), default=1.0),
                rel_rms=max((score.rel_rms for score in scores), default=0.0),
                loads=loads_of(self.emulator, emulated.scores),
            )
            self._on_run()
        return self.trials[plan]

    def excuse_failures(self, plan: Plan) -> None:
        """For a plan that a validation has passed. It has allowances that a trial lacks, as for terms that cancel."""
        scores = self.emulator.emulate([FORMATS[position] for position in plan]).scores
        self._excused.update(value for value, score in scores.items() if not score.passed)
        self.trials.clear()


class Search:
    """For a plan that passes on all these samples, which have the same weights."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        weights = samples[0].emulator.weights
        self._sizes = np.array([[weight.bytes_in(dtype) for dtype in FORMATS] for weight in weights])
        self.uniform: list[Plan] = [(position,) * len(weights) for position in range(len(FORMATS))]
        """The widest first."""
        self._tried: set[Plan] = set()

    def size(self, plan: Plan) -> int:
        return int(self._sizes[range(len(plan)), plan].sum())

    def passes(self, plan: Plan) -> bool:
        self._tried.add(plan)
        return all(sample.trial(plan).passed for sample in self.samples)

    def smallest(self) -> Plan | None:
        """The smallest plan that was found to pass. No uniform plan that passes is smaller."""
        best = next((plan for plan in reversed(self.uniform) if self.passes(plan)), None)
        if best is None or best == self.uniform[-1]:
            return best
        return self._polished(self._aimed(best))

    def more_cautious(self, plan: Plan) -> Iterator[Plan]:
        """Larger plans that pass with more to spare."""
        used = float((self._planner.load(plan) / self._room).max())
        for share in _CAUTIOUS_SHARES if used else ():
            cautious = self._planner.plan(self._room * used * share)
            if self.passes(cautious):
                yield cautious

    def _aimed(self, best: Plan) -> Plan:
        """Plans for more or less room than there is, until the measured loads just fill it."""
        scale = 1.0
        passing = 0.0
        failing = math.inf
        for _ in range(_AIMS):
            plan = self._planner.plan(self._room * scale)
            # A plan that is no smaller than the best needs no trial: only more room can lead further.
            is_smaller = self.size(plan) < self.size(best)
            if is_smaller and not self.passes(plan):
                failing = scale
            else:
                passing = scale
                best = plan if is_smaller else best
            if failing <= passing * _CLOSE_ENOUGH:
                break
            used = float(((self._loads(plan) - self._base) / self._room).max()) if is_smaller else 0.0
            scale /= max(used, 1 / _LARGEST_STEP)
            if not passing < scale < failing:
                scale = _between(passing, failing)
        return best

    def _polished(self, best: Plan) -> Plan:
        margins = list(_MARGINS)
        for _ in range(_MOST_CHANGES):
            if not margins:
                break
            spare = np.maximum(1 - self._loads(best), 0) + margins[0] * self._room
            plan = self._planner.smaller(best, spare, self._tried)
            if plan is None:
                break
            if self.passes(plan):
                best = plan
            else:
                del margins[0]
        return best

    def _loads(self, plan: Plan) -> Array:
        """Those of the limits that count."""
        return np.asarray(self._all_loads(plan)[self._counts])

    def _all_loads(self, plan: Plan) -> Array:
        return np.concatenate([sample.trial(plan).loads for sample in self.samples])

    @cached_property
    def _counts(self) -> Array:
        """A limit that even the widest formats exceed does not decide, like the PCC of a nearly constant output."""
        loads = self._all_loads(self.uniform[0])
        return np.asarray(loads <= max(1, loads.min()))

    @cached_property
    def _base(self) -> Array:
        return self._loads(self.uniform[0])

    @cached_property
    def _room(self) -> Array:
        return np.maximum(1 - self._base, _LEAST_ROOM)

    @cached_property
    def _planner(self) -> Planner:
        loads = np.concatenate([sample.sensitivity.loads for sample in self.samples], axis=-1)
        return Planner(self._sizes, loads[..., self._counts])


def _between(low: float, high: float) -> float:
    """The middle on a logarithmic scale, where one end may be 0 or infinite."""
    if high == math.inf:
        return low * 2
    return math.sqrt(low * high) if low else high / 2
