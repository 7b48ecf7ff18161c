"""Chooses the problems that each round of a repair takes on."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

from ...model.failure import Kind, Severity
from ..problems import Problem
from .footprint import lacks_room
from .solver import Solution
from .state import State


class Agenda:
    """Remembers, from one version of a module to the next, what has been given up and what has had to wait."""

    def __init__(self) -> None:
        self._given_up: set[Hashable] = set()
        self._set_aside: set[Hashable] = set()
        """Given up for now. They get one more try when nothing else is left, if the module has changed since."""
        self._tried_again: set[Hashable] = set()
        self._waited: set[Hashable] = set()
        self._alone: set[Hashable] = set()
        self._is_changed = False
        """A fix has been made since the first was set aside."""

    def next_round(self, state: State) -> list[Problem]:
        """In execution order. Empty when the repair is over."""
        ready = self._ready(state)
        if not ready and self._set_aside and self._is_changed:
            self._given_up -= self._set_aside
            self._tried_again |= self._set_aside
            self._set_aside = set()
            ready = self._ready(state)
        if ready and self._must_be_alone(state, ready[0]):
            return ready[:1]
        return [problem for problem in ready if not self._must_be_alone(state, problem)]

    def note(self, state: State, problems: list[Problem], solution: Solution) -> None:
        """Takes in how a round went. Each round mends, gives up or singles out a problem, so the repair ends."""
        self._given_up |= _keys(state, solution.failed)
        if doubtful := _keys(state, solution.worth_another_try) - self._tried_again:
            if not self._set_aside:
                self._is_changed = False
            self._set_aside |= doubtful
        self._is_changed |= bool(solution.chains)
        if solution.chains or solution.failed:
            return
        if len(problems) == 1:
            self._given_up |= _keys(state, problems)
        else:
            self._alone |= _keys(state, problems)

    def _ready(self, state: State) -> list[Problem]:
        """Those that do not follow from one which may yet be mended."""
        worth_trying = [problem for problem in state.problems if is_worth_trying(problem)]
        is_open = {problem for problem in worth_trying if _key(state, problem) not in self._given_up}
        ready = []
        for problem in worth_trying:
            if problem.follows in is_open:
                ready += self._done_waiting(state, problem)
            elif problem in is_open:
                ready.append(problem)
        return sorted(ready, key=lambda problem: problem.case.step.index)

    def _done_waiting(self, state: State, follower: Problem) -> list[Problem]:
        """All that lack one memory follow the first. One that outlasts a round needs its own fix, so it waits once."""
        if not lacks_room(follower):
            return []
        singles = [replace(follower, cases=[case]) for case in follower.one_case_per_op()]
        due = self._waited - self._given_up
        self._waited |= _keys(state, singles)
        return [single for single in singles if _key(state, single) in due]

    def _must_be_alone(self, state: State, problem: Problem) -> bool:
        # A fix of values changes those of all the ops after it.
        is_about_values = problem.kind is Kind.GOLDEN_MISMATCH
        is_in_a_kernel = problem.case.step.index in state.evaluation.kernel_faults
        return is_about_values or is_in_a_kernel or _key(state, problem) in self._alone


def is_worth_trying(problem: Problem) -> bool:
    return problem.severity is Severity.ERROR and problem.kind is not Kind.UNCHECKED


def _key(state: State, problem: Problem) -> Hashable:
    """Names a problem alike in every version of the module."""
    return state.origin(problem.case.op.id), problem.kind


def _keys(state: State, problems: Iterable[Problem]) -> set[Hashable]:
    return {_key(state, problem) for problem in problems}
