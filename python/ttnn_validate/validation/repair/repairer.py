"""Finds a verified fix for each error, and on request applies one after another until the graph validates."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import islice

from ...model.failure import Kind, Severity
from ...model.report import Change, Fix, Repair, Verdict
from ...model.types import TensorType
from ..evaluation import Evaluator
from ..problems import Problem, make_finding, verdict_of
from .trials import Applied, Solution, State, Trials

FIX_BUDGET = 200
_QUICK_TRIALS, _QUICK_STEPS, _LARGEST_QUICK_GRAPH = 8, 4_000, 30_000
_QUICK_ELEMENTS = 1 << 30
_ADVISED_PROBLEMS, _UNTRIED_FIXES = 20, 2


class Repairer:
    def __init__(self, evaluator: Evaluator, original: State) -> None:
        options, steps = evaluator.options, len(original.evaluation.graph.schedule.steps)
        # Counted in runs and steps, never in seconds, so that a report does not depend on the machine.
        quick = min(_QUICK_TRIALS, max(_QUICK_STEPS // steps, steps <= _LARGEST_QUICK_GRAPH))
        if original.evaluation.accuracy:
            # Each trial computes every value again.
            types = original.evaluation.graph.schedule.types
            elements = sum(type.volume for type in types if isinstance(type, TensorType))
            quick = min(quick, max(1, _QUICK_ELEMENTS // max(elements, 1)))
        default = FIX_BUDGET if options.fix else quick
        self._trials = Trials(evaluator, default if options.fix_budget is None else options.fix_budget)
        self._original = original
        self._fixes: dict[int, Fix] = {}
        """By the id of the op in the original."""

    def advise(self) -> None:
        """Try fixes on the original, each on its own."""
        for problem in filter(_is_worth_trying, self._original.problems):
            if problem.follows is None and (solution := self._trials.solve(self._original, problem)):
                self._record(solution, alone=True)

    def repair(self) -> Repair:
        state, applied = self._original, list[Applied]()
        hopeless: set[Hashable] = set()
        while problem := next((p for p in state.problems if _is_open(state, p, hopeless)), None):
            if solution := self._trials.solve(state, problem):
                self._record(solution, alone=state is self._original)
                state = solution.state
                applied += solution.chain + solution.others
            else:
                hopeless.add(_key(state, problem))
        graph, ops = state.evaluation.graph, list(self._original.evaluation.graph.program.ops())
        changes = (Change(ops[a.op_id].place, a.kind, a.proposal.summary, a.proposal.lowers_precision) for a in applied)
        left = (problem for problem in state.problems if verdict_of([problem]) is not Verdict.PASS)
        verdict = verdict_of(state.problems)
        return Repair(
            graph.program.source,
            verdict,
            tuple(sorted(changes, key=lambda change: change.place.line)),
            tuple(make_finding(problem, graph.lines) for problem in left),
            self._trials.cut_short and verdict is Verdict.FAIL,
        )

    def fixes(self, problem: Problem, rank: int) -> list[Fix]:
        """The verified one, or else the first that were not refuted. `rank` is the problem's place in the report."""
        if problem.severity is Severity.ERROR and (fix := self._fixes.get(problem.case.op.id)):
            return [fix]
        if problem.follows or rank >= _ADVISED_PROBLEMS:
            return []
        untried = islice(self._trials.untried(self._original, problem), _UNTRIED_FIXES)
        return list(dict.fromkeys(Fix(p.summary, lowers_precision=p.lowers_precision) for p in untried))

    def _record(self, solution: Solution, alone: bool) -> None:
        proposals = [applied.proposal for applied in solution.chain]
        fix = Fix(
            "; then ".join(proposal.summary for proposal in proposals),
            verified=True,
            lowers_precision=any(proposal.lowers_precision for proposal in proposals),
            validates=alone and verdict_of(solution.state.problems) is Verdict.PASS,
        )
        self._fixes.setdefault(solution.chain[0].op_id, fix)


def _is_worth_trying(problem: Problem) -> bool:
    return problem.severity is Severity.ERROR and problem.kind is not Kind.UNCHECKED


def _key(state: State, problem: Problem) -> Hashable:
    return state.origin(problem.case.op.id), problem.kind


def _is_open(state: State, problem: Problem, hopeless: set[Hashable]) -> bool:
    return _is_worth_trying(problem) and _key(state, problem) not in hopeless
