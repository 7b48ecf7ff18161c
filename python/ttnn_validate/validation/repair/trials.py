"""Tries a handler's proposals: each is applied to a copy of the text, which is then run whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from ...device.messages import without_figures
from ...ir.editor import Edited
from ...model.bugs import Bug
from ...model.edits import Edit
from ...model.errors import InputError
from ...model.failure import Kind, Severity
from ..evaluation import Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, is_built_in
from .candidates import Candidate, candidates
from .judging import escapes_its_kernel, has_new_problem, left_to_mend
from .search import StorageSearch
from .state import State

_LONGEST_CHAIN = 3
_RIVALS_PRICED = 12
_RIVALS_TRIED = 2


@dataclass(frozen=True, slots=True)
class Solution:
    """A version of the module in which a problem is gone, and what it took."""

    state: State
    chain: tuple[Candidate, ...]
    """More than one where mending one error uncovered another at the problem's first op."""


class Trials:
    """Runs trials until their budget is spent, and remembers which strategies it has tried."""

    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._evaluator = evaluator
        self.budget = budget
        self._reserve = budget // 2
        """So many trials are kept for finding fixes, and not spent on finding cheaper ones."""
        self.cut_short = False
        """Something was left untried for want of budget."""
        self._tried: set[tuple[Problem, str]] = set()
        self._search = StorageSearch(evaluator, budget)

    def solve(self, state: State, problem: Problem, longest_chain: int = _LONGEST_CHAIN) -> Solution | None:
        """The first proposal with which the error is gone and no new one appears, or a cheaper one that does as well.

        Failing that, it goes on from the first proposal that turned the error into another.
        """
        halfway: tuple[Solution, Problem] | None = None
        remaining = candidates(state, problem, problem.one_case_per_op())
        for candidate in chain(remaining, self._searched(state, problem)):
            if self.budget <= 0:
                self.cut_short = True
                break
            self._tried.add((problem, candidate.first.strategy))
            trial = self.harmless(state, problem, candidate.edits)
            if trial is None:
                continue
            after, left = trial
            solution = Solution(after, (candidate,))
            if left is None:
                return self._cheapest(solution, remaining)
            if halfway is None and without_figures(left.case.message) != without_figures(problem.case.message):
                halfway = solution, left
        if halfway is None or longest_chain <= 1:
            return None
        start, left = halfway
        rest = self.solve(start.state, left, longest_chain - 1)
        if rest is None:
            return None
        return Solution(rest.state, start.chain + rest.chain)

    def untried(self, state: State, problem: Problem) -> Iterator[Candidate]:
        for candidate in candidates(state, problem, [problem.case]):
            if (problem, candidate.first.strategy) not in self._tried:
                yield candidate

    def harmless(self, state: State, problem: Problem, edits: list[Edit]) -> tuple[State, Problem | None] | None:
        """Runs one trial. Gives the edited version and what is left of the problem, or None if the edits do harm."""
        trial = self._try(state, problem, edits)
        if trial is None:
            return None
        after, edited = trial
        if has_new_problem(state, after, edited=edited, mended=problem):
            return None
        if escapes_its_kernel(state, after, edited=edited, mended=problem):
            return None
        return after, left_to_mend(state, after, edited=edited, mended=problem)

    def _searched(self, state: State, problem: Problem) -> Iterator[Candidate]:
        """What the general search finds. It begins once the handler's own proposals have failed."""
        yield from self._search.candidates(state, problem, has_trials=self.budget > 0)
        self.cut_short |= self._search.cut_short

    def _cheapest(self, solution: Solution, later: Iterable[Candidate]) -> Solution:
        """Handlers put the likeliest proposal first, so a later one may move fewer bytes."""
        if self.budget <= self._reserve:
            return solution
        for rival in _cheaper_rivals(solution.chain[0], later):
            trial = self.harmless(rival.state, rival.problem, rival.edits)
            if trial:
                after, left = trial
                if left is None and _failure_count(after) <= _failure_count(solution.state):
                    return Solution(after, (rival,))
            if self.budget <= self._reserve:
                break
        return solution

    def _try(self, state: State, problem: Problem, edits: list[Edit]) -> tuple[State, Edited] | None:
        self.budget -= 1
        applied = _apply(state, problem, edits)
        if applied is None:
            return None
        edited, edited_graph = applied
        try:
            evaluation = self._evaluator.evaluate(edited_graph, trial=True)
        except InputError:
            # The user's goldens do not fit the edited graph.
            return None
        problems = find_problems(evaluation, self._evaluator.options)
        return state.after(edited, evaluation, problems), edited


def _cheaper_rivals(found: Candidate, later: Iterable[Candidate]) -> list[Candidate]:
    """Those that move fewer bytes and are no worse otherwise, the cheapest first."""
    # A user's own order stands. So does that of the remedies for precision, which also weighs the chip's arithmetic.
    if not is_built_in(found.problem.handler) or found.problem.kind is Kind.GOLDEN_MISMATCH:
        return []
    cost = found.bytes_moved
    if cost is None or cost <= 0:
        return []
    priced = []
    for rival in islice(later, _RIVALS_PRICED):
        rival_cost = rival.bytes_moved
        if rival_cost is not None and rival_cost < cost and _is_no_worse(rival, found):
            priced.append((rival_cost, rival))
    priced.sort(key=lambda pair: pair[0])
    return [rival for _, rival in priced[:_RIVALS_TRIED]]


def _is_no_worse(rival: Candidate, found: Candidate) -> bool:
    return (
        len(rival.proposals) >= len(found.proposals)
        and rival.first.lowers_precision <= found.first.lowers_precision
        and rival.first.rewrite <= found.first.rewrite
        and rival.retunes <= found.retunes
    )


def _failure_count(state: State) -> int:
    return sum(len(problem.cases) for problem in state.problems if problem.severity is Severity.ERROR)


def _apply(state: State, problem: Problem, edits: list[Edit]) -> tuple[Edited, Graph] | None:
    """The edited text, and its graph. None if the edits cannot be made."""
    graph = state.evaluation.graph
    bugs = state.evaluation.bugs
    edited = None
    try:
        with bugs.catching("the editor"):
            edited = graph.editor.apply(edits)
            return edited, Graph.of_text(edited.text, graph.program.goldens)
    except InputError as error:
        # Before the text is edited, this is a form that the editor does not take. After it, the edit was unsound.
        if edited is not None and is_built_in(problem.handler):
            bugs.add(Bug.of(f"an edit by the handler {type(problem.handler).__name__}", error))
    return None
