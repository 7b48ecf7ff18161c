"""Tries a handler's proposals: each is applied to a copy of the text, which is then run whole."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...device.messages import without_figures
from ...handlers import Case, Inapplicable, Proposal, Rewriter
from ...ir.editor import Edited
from ...model.bugs import Bug
from ...model.edits import Edit
from ...model.errors import InputError
from ...model.failure import Kind
from ..evaluation import Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, is_built_in, running_handler
from .judging import escapes_its_kernel, has_new_problem, left_to_mend
from .state import State

_LONGEST_CHAIN = 3


@dataclass(frozen=True, slots=True)
class Applied:
    """A proposal that has been made part of a fix."""

    proposal: Proposal
    kind: Kind
    op_id: int
    """Of the failing op, in the original."""


@dataclass(frozen=True, slots=True)
class Solution:
    """A version of the module in which a problem is gone, and what it took."""

    state: State
    chain: tuple[Applied, ...]
    """What mended the problem's first op: more than one where mending one error uncovered another there."""
    others: tuple[Applied, ...]
    """The same for its other ops."""


@dataclass(frozen=True, slots=True)
class _Offers:
    """What the handler proposes for one failing op."""

    case: Case
    by_strategy: dict[str, Proposal]


@dataclass(frozen=True, slots=True)
class _Candidate:
    """What one trial tries: one strategy, for one or more ops."""

    edits: list[Edit]
    proposals: tuple[Applied, ...]

    @property
    def first(self) -> Proposal:
        return self.proposals[0].proposal


class Trials:
    """Runs trials until their budget is spent, and remembers which strategies it has tried."""

    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._evaluator = evaluator
        self.budget = budget
        self.cut_short = False
        """Something was left untried for want of budget."""
        self._tried: set[tuple[Problem, str]] = set()

    def solve(self, state: State, problem: Problem, longest_chain: int = _LONGEST_CHAIN) -> Solution | None:
        """The cheapest proposal with which the error is gone, and no new one appears.

        Failing that, it goes on from the first proposal that turned the error into another.
        """
        halfway: tuple[Solution, Problem] | None = None
        for candidate in _candidates(state, problem, problem.one_case_per_op()):
            if self.budget <= 0:
                self.cut_short = True
                break
            self._tried.add((problem, candidate.first.strategy))
            trial = self._try(state, problem, candidate.edits)
            if trial is None:
                continue
            after, edited = trial
            if has_new_problem(state, after, edited=edited, mended=problem):
                continue
            if escapes_its_kernel(state, after, edited=edited, mended=problem):
                continue
            solution = Solution(after, chain=candidate.proposals[:1], others=candidate.proposals[1:])
            left = left_to_mend(state, after, edited=edited, mended=problem)
            if left is None:
                return solution
            if halfway is None and without_figures(left.case.message) != without_figures(problem.case.message):
                halfway = solution, left
        if halfway is None or longest_chain <= 1:
            return None
        start, left = halfway
        rest = self.solve(start.state, left, longest_chain - 1)
        if rest is None:
            return None
        return Solution(rest.state, chain=start.chain + rest.chain, others=start.others + rest.others)

    def untried(self, state: State, problem: Problem) -> Iterator[Proposal]:
        for candidate in _candidates(state, problem, [problem.case]):
            if (problem, candidate.first.strategy) not in self._tried:
                yield candidate.first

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


def _candidates(state: State, problem: Problem, cases: list[Case]) -> Iterator[_Candidate]:
    """What to try: each strategy for all the ops at once, and then, since it may harm one, for the first alone."""
    offers = [_offers(state, problem, case) for case in cases]
    groups = [offers]
    if len(offers) > 1:
        groups.append(offers[:1])
    for group in groups:
        for strategy in offers[0].by_strategy:
            chosen = _chosen(state, problem, group, strategy=strategy)
            if edits := _edits(state, problem, [applied.proposal for applied in chosen]):
                yield _Candidate(edits, chosen)


def _offers(state: State, problem: Problem, case: Case) -> _Offers:
    proposals: list[Proposal] = []
    as_the_user_sees_it = state.with_original_lines(case)
    with running_handler(problem.handler, state.evaluation.bugs):
        proposals = list(problem.handler.propose(as_the_user_sees_it))
    return _Offers(case, {proposal.strategy: proposal for proposal in proposals})


def _chosen(state: State, problem: Problem, group: list[_Offers], strategy: str) -> tuple[Applied, ...]:
    """The proposals of one strategy, one for each subject. Where many ops suffer from one tensor, it is moved once."""
    by_subject: dict[Hashable, Applied] = {}
    for offers in group:
        proposal = offers.by_strategy.get(strategy)
        if proposal is None:
            continue
        op_id = offers.case.op.id
        subject = op_id if proposal.subject is None else proposal.subject
        by_subject.setdefault(subject, Applied(proposal, problem.kind, state.origin(op_id)))
    return tuple(by_subject.values())


def _edits(state: State, problem: Problem, proposals: list[Proposal]) -> list[Edit] | None:
    rewriter = Rewriter(state.evaluation.graph.program)
    with running_handler(problem.handler, state.evaluation.bugs), suppress(Inapplicable):
        for proposal in proposals:
            proposal.edit(rewriter)
        return rewriter.edits()
    return None
