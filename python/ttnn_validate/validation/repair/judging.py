"""Compares the problems of a module before and after an edit."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from ...handlers import Case
from ...ir.editor import Edited
from ...model.failure import Kind, Severity
from ..problems import Problem
from .state import State


def has_new_problem(before: State, after: State, *, edited: Edited, mended: Problem) -> bool:
    """Whether the edit harmed an op. One that failed, or could not be run at all, may now fail in another way."""
    known = _known(before)
    may_fail = _failed_or_not_run(before)
    may_warn = {_site(case) for case in mended.cases}
    for problem in after.problems:
        for case in problem.cases:
            if problem.kind is Kind.GOLDEN_MISMATCH and case.failure.severity is Severity.WARNING:
                # Choices are followed, and so counted, only once their operands pass.
                continue
            site = _site(case, edited)
            excused = may_fail if case.failure.severity is Severity.ERROR else may_warn
            if (site, problem.kind) not in known and site not in excused:
                return True
    return False


def left_to_mend(before: State, after: State, *, edited: Edited, mended: Problem) -> Problem | None:
    """What is still wrong, or newly wrong, at the first op of the problem that was to be mended."""
    site = _site(mended.case)
    known = _known(before)
    for problem in after.problems:
        sites = [_site(case, edited) for case in problem.cases]
        if site not in sites:
            continue
        is_old_warning = problem.severity is Severity.WARNING and (site, problem.kind) in known
        if problem.kind is mended.kind or not is_old_warning:
            return replace(problem, follows=None, cases=problem.cases[sites.index(site) :])
    return None


def escapes_its_kernel(before: State, after: State, *, edited: Edited, mended: Problem) -> bool:
    """Whether a fault of a real kernel is gone only because the edited op did not run on that chip's simulator."""
    old = before.evaluation.accuracy and before.evaluation.accuracy.kernels
    new = after.evaluation.accuracy and after.evaluation.accuracy.kernels
    if not old or mended.case.step.index not in before.evaluation.kernel_faults:
        return False
    if not new:
        return True
    steps = after.evaluation.graph.schedule.steps
    ran_on = {}
    for row in new.ops:
        op = steps[row.step].op
        if row.chip and op.id not in edited.inserted:
            ran_on[edited.origins[op.id]] = row.chip
    first = mended.case
    return ran_on.get(first.op.id) != (old.chip_at(first.step.index) or old.chip)


def _site(case: Case, edited: Edited | None = None) -> Hashable:
    """Names the failing op alike before and after an edit. An op that the edit inserted has no such name."""
    op = case.op
    if op.id < 0:
        return case.step.function, op.location, op.results[0].type
    if edited is None:
        return op.id
    if op.id in edited.inserted:
        return None
    return edited.origins[op.id]


def _known(state: State) -> set[tuple[Hashable, Kind]]:
    return {(_site(case), problem.kind) for problem in state.problems for case in problem.cases}


def _failed_or_not_run(state: State) -> set[Hashable]:
    sites = set()
    for problem in state.problems:
        for case in problem.cases:
            if problem.severity is Severity.ERROR or case.failure.follows is not None:
                sites.add(_site(case))
    return sites
