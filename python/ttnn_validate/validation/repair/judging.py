"""Compares the problems of a module before and after an edit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...handlers import Case
from ...ir.editor import Lineage
from ...model.failure import Kind, Severity
from ...model.schedule import Step
from ..problems import Problem
from .state import State

Fault = tuple[Problem, Case]
"""One failure, after the problem that it is part of."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A version of the module, and what became of it once some edits were made."""

    before: State
    after: State
    lineage: Lineage
    on_text: bool
    """The edits were spliced into the text, which was parsed again. Only such a version can be edited further."""

    def harm(self, mended: Iterable[Problem]) -> Iterator[Fault]:
        """The failures that the edits brought in. An op that failed, or was not run, may now fail in another way."""
        may_fail = {site_of(case.step) for case in _failed_or_not_run(self.before)}
        may_warn = {site_of(case.step) for problem in mended for case in problem.cases}
        for problem, case in _faults(self.after):
            if problem.kind is Kind.GOLDEN_MISMATCH and case.failure.severity is Severity.WARNING:
                # Choices are followed, and so counted, only once their operands pass.
                continue
            site = self.site(case.step)
            excused = may_fail if case.failure.severity is Severity.ERROR else may_warn
            if (site, problem.kind) not in self._known and site not in excused:
                yield problem, case

    def relapses(self, earlier: Trial) -> Iterator[Fault]:
        """The errors of ops that ran in an earlier trial of the same version."""
        may_fail = {earlier.site(case.step) for case in _failed_or_not_run(earlier.after)}
        for problem, case in _faults(self.after):
            if problem.severity is Severity.ERROR and self.site(case.step) not in may_fail:
                yield problem, case

    def left_to_mend(self, mended: Problem) -> Problem | None:
        """What is still wrong, or newly wrong, at the first op of the problem that was to be mended."""
        site = site_of(mended.case.step)
        for problem, position in self._problems_by_site.get(site, {}).items():
            is_old_warning = problem.severity is Severity.WARNING and (site, problem.kind) in self._known
            if problem.kind is mended.kind or not is_old_warning:
                return replace(problem, follows=None, cases=problem.cases[position:])
        return None

    def escapes_its_kernel(self, mended: Problem) -> bool:
        """Whether a fault of a real kernel is gone only because the edited op did not run on that chip's simulator."""
        old = self.before.evaluation.accuracy and self.before.evaluation.accuracy.kernels
        new = self.after.evaluation.accuracy and self.after.evaluation.accuracy.kernels
        if not old or mended.case.step.index not in self.before.evaluation.kernel_faults:
            return False
        if not new:
            return True
        steps = self.after.evaluation.graph.schedule.steps
        ran_on = {}
        for row in new.ops:
            op = steps[row.step].op
            if row.chip and op.id not in self.lineage.inserted:
                ran_on[self.lineage.origins[op.id]] = row.chip
        first = mended.case
        return ran_on.get(first.op.id) != (old.chip_at(first.step.index) or old.chip)

    def site(self, step: Step) -> Hashable:
        """For a step after the edits, the site that its op had before. An op that they inserted has none."""
        if step.op.id < 0:
            return site_of(step)
        if step.op.id in self.lineage.inserted:
            return None
        return self.lineage.origins[step.op.id]

    @cached_property
    def _known(self) -> set[tuple[Hashable, Kind]]:
        return {(site_of(case.step), problem.kind) for problem, case in _faults(self.before)}

    @cached_property
    def _problems_by_site(self) -> dict[Hashable, dict[Problem, int]]:
        """Those after the edits, each with the position of its first case at that site."""
        by_site: dict[Hashable, dict[Problem, int]] = defaultdict(dict)
        for problem in self.after.problems:
            for position, case in enumerate(problem.cases):
                by_site[self.site(case.step)].setdefault(problem, position)
        return by_site


def site_of(step: Step) -> Hashable:
    """Names a step's op, even one that is not in the text. For one that is, this is its id."""
    op = step.op
    if op.id < 0:
        return step.function, op.location, op.results[0].type
    return op.id


def _faults(state: State) -> Iterator[Fault]:
    for problem in state.problems:
        for case in problem.cases:
            yield problem, case


def _failed_or_not_run(state: State) -> Iterator[Case]:
    for problem, case in _faults(state):
        if problem.severity is Severity.ERROR or case.failure.follows is not None:
            yield case
