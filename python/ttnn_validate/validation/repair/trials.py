"""Tries a handler's proposals: each is applied to a copy of the text, which is then run whole."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from ...handlers import Case, Inapplicable, Proposal, Rewriter
from ...ir.editor import Edited
from ...model.bugs import Bug
from ...model.edits import Edit
from ...model.errors import InputError
from ...model.failure import Kind, Severity
from ...model.program import Op
from ..evaluation import Evaluation, Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, is_built_in, running_handler, without_figures

_LONGEST_CHAIN = 3
_LINE_OF_A_PLACE = re.compile(r"(?<=, line )\d{1,9}(?=\))|(?<= on line )\d{1,9}")


@dataclass(frozen=True)
class State:
    """A version of the module, and how it fares."""

    evaluation: Evaluation
    problems: list[Problem]
    origins: Sequence[int] | None = None
    """For each op, the id of the original op that it was, or was inserted before. None for the original."""
    original_lines: Mapping[int, int] = field(default_factory=dict)
    """For each line that an op stands on, the line of its origin."""

    def origin(self, op_id: int) -> int:
        return op_id if self.origins is None or op_id < 0 else self.origins[op_id]

    def applied(self, proposal: Proposal, kind: Kind, op: Op) -> Applied:
        """The user has only the original, so that is where the lines in a summary must count."""
        summary = _LINE_OF_A_PLACE.sub(lambda n: str(self.original_lines.get(int(n[0]), n[0])), proposal.summary)
        return Applied(replace(proposal, summary=summary), kind, self.origin(op.id))


@dataclass(frozen=True, slots=True)
class Applied:
    proposal: Proposal
    kind: Kind
    op_id: int
    """Of the failing op, in the original."""


@dataclass(frozen=True, slots=True)
class Solution:
    state: State
    chain: tuple[Applied, ...]
    """What mended the problem's first op: more than one where mending one error uncovered another there."""
    others: tuple[Applied, ...]
    """The same for its other ops."""


@dataclass(frozen=True, slots=True)
class _Candidate:
    edits: list[Edit]
    proposals: list[tuple[Case, Proposal]]


class Trials:
    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._evaluator = evaluator
        self.budget = budget
        self.cut_short = False
        """Something was left untried for want of budget."""
        self._refuted: set[tuple[Problem, str]] = set()

    def solve(self, state: State, problem: Problem, chain: int = _LONGEST_CHAIN) -> Solution | None:
        """The cheapest proposal with which the error is gone, and no new one appears."""
        halfway: tuple[Solution, Problem] | None = None
        for candidate in _candidates(state, problem, problem.one_case_per_op()):
            if self.budget <= 0:
                self.cut_short = True
                break
            tried = self._try(state, problem, candidate.edits)
            self._refuted.add((problem, candidate.proposals[0][1].strategy))
            if tried is None or _has_new_problem(state, problem, *tried):
                continue
            first, *others = (state.applied(proposal, problem.kind, case.op) for case, proposal in candidate.proposals)
            solution, left = Solution(tried[0], (first,), tuple(others)), _left_of(state, problem, *tried)
            if left is None:
                return solution
            if halfway is None and without_figures(left.case.message) != without_figures(problem.case.message):
                halfway = solution, left
        if halfway and chain > 1 and (rest := self.solve(halfway[0].state, halfway[1], chain - 1)):
            return Solution(rest.state, halfway[0].chain + rest.chain, halfway[0].others + rest.others)
        return None

    def untried(self, state: State, problem: Problem) -> Iterator[Proposal]:
        proposals = (candidate.proposals[0][1] for candidate in _candidates(state, problem, [problem.case]))
        return (proposal for proposal in proposals if (problem, proposal.strategy) not in self._refuted)

    def _try(self, state: State, problem: Problem, edits: list[Edit]) -> tuple[State, Edited] | None:
        self.budget -= 1
        graph = state.evaluation.graph
        applied = _apply(state, problem, edits)
        if applied is None:
            return None
        edited, edited_graph = applied
        try:
            evaluation = self._evaluator.evaluate(edited_graph, trial=True)
        except InputError:
            # The user's goldens do not fit the edited graph.
            return None
        origins = [state.origin(op_id) for op_id in edited.origins]
        before = [state.original_lines.get(op.line, op.line) for op in graph.program.ops()]
        lines = {op.line: before[edited.origins[op.id]] for op in evaluation.graph.program.ops()}
        return State(evaluation, find_problems(evaluation, self._evaluator.options), origins, lines), edited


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
    """Each strategy for all the ops at once; then, since a strategy may harm one of them, each for the first alone."""
    offers = [{proposal.strategy: proposal for proposal in _proposals(state, problem, case)} for case in cases]
    for group in (cases, cases[:1]) if len(cases) > 1 else (cases,):
        for strategy in offers[0]:
            chosen: dict[Hashable, tuple[Case, Proposal]] = {}
            for case, offered in zip(group, offers, strict=False):
                if proposal := offered.get(strategy):
                    # Where many ops suffer from one tensor, it is moved once.
                    chosen.setdefault(case.op.id if proposal.subject is None else proposal.subject, (case, proposal))
            if edits := _edits(state, problem, [proposal for _, proposal in chosen.values()]):
                yield _Candidate(edits, list(chosen.values()))


def _proposals(state: State, problem: Problem, case: Case) -> list[Proposal]:
    with running_handler(problem.handler, state.evaluation.bugs):
        return list(problem.handler.propose(case))
    return []


def _edits(state: State, problem: Problem, proposals: list[Proposal]) -> list[Edit] | None:
    rewriter = Rewriter(state.evaluation.graph.program)
    with running_handler(problem.handler, state.evaluation.bugs), suppress(Inapplicable):
        for proposal in proposals:
            proposal.edit(rewriter)
        return rewriter.edits()
    return None


def _site(case: Case, edited: Edited | None = None) -> Hashable:
    """Names an op alike before and after an edit."""
    op = case.op
    if op.id < 0:
        return case.step.function, op.location, op.results[0].type
    return op.id if edited is None else None if op.id in edited.inserted else edited.origins[op.id]


def _known(state: State) -> set[tuple[Hashable, Kind]]:
    return {(_site(case), problem.kind) for problem in state.problems for case in problem.cases}


def _has_new_problem(before: State, mended: Problem, after: State, edited: Edited) -> bool:
    """An op that failed, or could not be run at all, may now fail otherwise. Any other must be as it was."""
    known, own = _known(before), {_site(case) for case in mended.cases}
    failed = {
        _site(case)
        for problem in before.problems
        for case in problem.cases
        if problem.severity is Severity.ERROR or case.failure.follows is not None
    }
    return any(
        (site, problem.kind) not in known and site not in (failed if case.failure.severity is Severity.ERROR else own)
        for problem in after.problems
        for case in problem.cases
        for site in [_site(case, edited)]
    )


def _left_of(before: State, mended: Problem, after: State, edited: Edited) -> Problem | None:
    """What is still wrong, or newly wrong, at the problem's first op."""
    site, known = _site(mended.case), _known(before)
    for problem in after.problems:
        cases = list(dropwhile(lambda case: _site(case, edited) != site, problem.cases))
        old_warning = problem.severity is Severity.WARNING and (site, problem.kind) in known
        if cases and (problem.kind is mended.kind or not old_warning):
            return Problem(problem.handler, problem.diagnosis, problem.severity, None, cases)
    return None
