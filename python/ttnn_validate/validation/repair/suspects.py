"""Says which of the candidates that were tried together may have caused a failure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ...handlers import Case
from ...model.edits import Insert
from ...model.failure import Kind
from ...model.program import Op
from ...model.schedule import Step
from ..problems import Problem
from .attempt import Attempt
from .footprint import Claims, Memory, slots_in_the_way
from .judging import Trial


class Suspects:
    """Leads from the steps of a trial back to the attempts whose candidates were new in it."""

    def __init__(self, trial: Trial, batch: Sequence[Attempt]) -> None:
        self._trial = trial
        self._batch = batch
        self._claims: Claims[Attempt] = Claims()
        self._inserting: dict[Hashable, set[Attempt]] = defaultdict(set)
        self._restoring: set[Hashable] = set()
        """Insertions that only give back a value which the program had already."""
        for attempt in batch:
            self._claims.add(attempt, attempt.footprint(attempt.candidate))
            for edit in attempt.candidate.edits:
                if isinstance(edit, Insert):
                    insertion = _insertion(edit.before, edit.op)
                    self._inserting[insertion].add(attempt)
                    if all(value.id >= 0 for value in edit.op.results):
                        self._restoring.add(insertion)

    def of(self, problem: Problem, case: Case) -> set[Attempt]:
        """Those that edited the op, the op that is to blame, or a tensor in its way. If none did, all of them."""
        if problem.kind is Kind.GOLDEN_MISMATCH:
            # Any op before it may have lost the precision.
            return set(self._batch)
        failure = case.failure
        suspects: set[Attempt] = set()
        for index in (failure.step, failure.culprit, failure.follows):
            if index is not None:
                suspects |= self._editing(case.schedule.steps[index])
        for slot in slots_in_the_way(problem, case):
            suspects |= self._placing(case.schedule.producer(slot))
        return suspects or set(self._batch)

    def _editing(self, step: Step) -> set[Attempt]:
        site = self._trial.site(step)
        if site is not None:
            return self._claims.touching(site)
        return self._inserting[self._insertion_of(step)]

    def _placing(self, maker: Step) -> set[Attempt]:
        """Those that made the step's results, moved them, or changed how long they live."""
        site = self._trial.site(maker)
        if site is None:
            return set() if self._insertion_of(maker) in self._restoring else self._editing(maker)
        results = self._trial.before.index.ops[site].results if isinstance(site, int) else maker.op.results
        return {attempt for value in results for attempt in self._claims.changing(Memory(value.id))}

    def _insertion_of(self, step: Step) -> Hashable:
        return _insertion(self._trial.lineage.origins[step.op.id], step.op)


def _insertion(before: int, op: Op) -> Hashable:
    """Names a new op alike in an edit and in the edited module. Neighbours insert at the same place."""
    return before, op.name, op.location.text, tuple(value.type for value in op.results)
