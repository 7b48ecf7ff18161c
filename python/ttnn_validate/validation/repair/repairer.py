"""Finds a verified fix for each error, and on request applies them until the graph validates."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from ...model.failure import Severity
from ...model.report import Change, Finding, Repair, Verdict
from ...model.types import TensorType
from ..evaluation import Evaluation, Evaluator
from ..problems import Problem, make_finding, verdict_of
from .agenda import Agenda, is_worth_trying
from .fixes import Advised, changes_of, untried, verified
from .recompiles import Recompiles
from .size_limits import SizeLimits
from .solver import Solution, Solver
from .state import State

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
        self._solver = Solver(evaluator, self._budget)
        self._original = original
        self._verified: dict[int, Advised] = {}
        """By the id of the op in the original."""

    def advise(self) -> None:
        """Try fixes on the original, each on its own."""
        for problem in self._original.problems:
            if self._solver.has_trials and is_worth_trying(problem) and not problem.follows:
                self._record(self._solver.solve(self._original, [problem]), on_the_original=True)

    def repair(self) -> Repair:
        """Apply fixes in rounds, those that are independent together, until no problem is left that has one."""
        state = self._original
        ops = list(state.evaluation.graph.program.ops())
        changes: list[Change] = []
        agenda = Agenda()
        while problems := agenda.next_round(state):
            solution = self._solver.solve(state, problems)
            agenda.note(state, problems, solution)
            self._record(solution, on_the_original=state is self._original)
            state = solution.state
            for chain in solution.chains.values():
                changes += changes_of(chain, ops)
        graph = state.evaluation.graph
        verdict = verdict_of(state.problems)
        left = [problem for problem in state.problems if verdict_of([problem]) is not Verdict.PASS]
        return Repair(
            text=graph.program.source,
            verdict=verdict,
            changes=tuple(sorted(changes, key=lambda change: change.place.line)),
            remaining=tuple(make_finding(problem, graph.lines) for problem in left),
            budget_spent=self._solver.cut_short and verdict is Verdict.FAIL,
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
            if gets_advice and is_worth_trying(problem):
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
        return untried(list(islice(self._solver.untried(self._original, problem), _UNTRIED_FIXES)))

    def _record(self, solution: Solution, on_the_original: bool) -> None:
        """Keeps the fixes for the report. One validates the graph only if it does so with no other."""
        is_alone = on_the_original and len(solution.chains) == 1
        validates = is_alone and verdict_of(solution.state.problems) is Verdict.PASS
        for chain in solution.chains.values():
            op_id = chain[0].proposals[0].op_id
            if op_id not in self._verified:
                self._verified[op_id] = verified(chain, validates)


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
