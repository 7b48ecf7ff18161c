"""Finds a verified fix for each error, and on request applies one after another until the graph validates."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from itertools import islice

from ...model.failure import Kind, Severity
from ...model.report import Change, Finding, Repair, Verdict
from ...model.types import TensorType
from ..evaluation import Evaluation, Evaluator
from ..problems import Problem, make_finding, verdict_of
from .fixes import Advised, changes_of, untried, verified
from .recompiles import Recompiles
from .size_limits import SizeLimits
from .state import State
from .trials import Solution, Trials

FIX_BUDGET = 200
"""The trials that a repair may run."""

# Advice gets fewer trials. It counts runs and steps, never seconds, so that a report does not depend on the machine.
_ADVICE_TRIALS = 8
_ADVICE_STEPS = 4_000
_ADVICE_ELEMENTS = 1 << 30
_MOST_STEPS_FOR_ONE_TRIAL = 30_000

_ADVISED_PROBLEMS = 20
_UNTRIED_FIXES = 2


class Repairer:
    """Looks for fixes to the problems of one module, within a budget of trial runs."""

    def __init__(self, evaluator: Evaluator, original: State) -> None:
        self._evaluator = evaluator
        self._budget = _budget(evaluator, original.evaluation)
        self._trials = Trials(evaluator, self._budget)
        self._original = original
        self._verified: dict[int, Advised] = {}
        """By the id of the op in the original."""

    def advise(self) -> None:
        """Try fixes on the original, each on its own."""
        for problem in self._original.problems:
            if not _is_worth_trying(problem) or problem.follows:
                continue
            if solution := self._trials.solve(self._original, problem):
                self._record(solution, alone=True)

    def repair(self) -> Repair:
        """Apply one fix after another, until no problem is left that has one."""
        state = self._original
        ops = list(state.evaluation.graph.program.ops())
        changes: list[Change] = []
        hopeless: set[Hashable] = set()
        while problem := _next_problem(state, hopeless):
            solution = self._trials.solve(state, problem)
            if solution is None:
                hopeless.add(_key(state, problem))
                continue
            self._record(solution, alone=state is self._original)
            state = solution.state
            changes += changes_of(solution.chain, ops)
        graph = state.evaluation.graph
        verdict = verdict_of(state.problems)
        left = [problem for problem in state.problems if verdict_of([problem]) is not Verdict.PASS]
        return Repair(
            text=graph.program.source,
            verdict=verdict,
            changes=tuple(sorted(changes, key=lambda change: change.place.line)),
            remaining=tuple(make_finding(problem, graph.lines) for problem in left),
            budget_spent=self._trials.cut_short and verdict is Verdict.FAIL,
        )

    def findings(self) -> list[Finding]:
        """The original's problems, each with all the advice that there is for it."""
        evaluation = self._original.evaluation
        recompiles = Recompiles(self._evaluator, self._original, self._budget)
        size_limits = SizeLimits(self._evaluator, evaluation, self._budget)
        findings = []
        for rank, problem in enumerate(self._original.problems):
            gets_advice = not problem.follows and rank < _ADVISED_PROBLEMS
            advised = self._fixes(problem, gets_advice)
            finding = make_finding(problem, evaluation.graph.lines, advised.fixes)
            if gets_advice and _is_worth_trying(problem):
                with evaluation.bugs.catching("the advice on compiler options"):
                    finding = replace(finding, recompiles=recompiles.for_problem(problem, advised))
                if not advised.outlasts_a_recompile:
                    with evaluation.bugs.catching("the search for the largest size"):
                        finding = replace(finding, size_limit=size_limits.of(problem))
            findings.append(finding)
        return findings

    def _fixes(self, problem: Problem, or_untried: bool) -> Advised:
        """The verified fix, or else the first that were not refuted."""
        found = self._verified.get(problem.case.op.id)
        if found and problem.severity is Severity.ERROR:
            return found
        if not or_untried:
            return Advised()
        return untried(list(islice(self._trials.untried(self._original, problem), _UNTRIED_FIXES)))

    def _record(self, solution: Solution, alone: bool) -> None:
        """Keeps the fix for the report. `alone` says that no other fix had been applied before it."""
        op_id = solution.chain[0].proposals[0].op_id
        if op_id not in self._verified:
            validates = alone and verdict_of(solution.state.problems) is Verdict.PASS
            self._verified[op_id] = verified(solution.chain, validates)


def _budget(evaluator: Evaluator, evaluation: Evaluation) -> int:
    """How many trials may be run."""
    options = evaluator.options
    if options.fix_budget is not None:
        return options.fix_budget
    if options.fix:
        return FIX_BUDGET
    schedule = evaluation.graph.schedule
    if len(schedule.steps) > _MOST_STEPS_FOR_ONE_TRIAL:
        return 0
    trials = min(_ADVICE_TRIALS, _ADVICE_STEPS // len(schedule.steps))
    if evaluation.accuracy:
        # Each trial computes every value again.
        elements = sum(type.volume for type in schedule.types if isinstance(type, TensorType))
        trials = min(trials, _ADVICE_ELEMENTS // max(elements, 1))
    return max(trials, 1)


def _is_worth_trying(problem: Problem) -> bool:
    return problem.severity is Severity.ERROR and problem.kind is not Kind.UNCHECKED


def _key(state: State, problem: Problem) -> Hashable:
    """Names a problem alike in every version of the module."""
    return state.origin(problem.case.op.id), problem.kind


def _next_problem(state: State, hopeless: set[Hashable]) -> Problem | None:
    for problem in state.problems:
        if _is_worth_trying(problem) and _key(state, problem) not in hopeless:
            return problem
    return None
