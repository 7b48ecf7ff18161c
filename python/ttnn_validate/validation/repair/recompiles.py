"""Tries the compilers' options for the whole graph, by doing to the IR what the compiler would."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

from ...advice.global_edits import global_edits
from ...advice.levels import other_level
from ...advice.narrowed_program import narrowed_program
from ...advice.narrowing import Narrowing, narrowings
from ...device.environment import DeviceKind
from ...handlers import Inapplicable, Rewriter
from ...handlers.remedies.combining import Change
from ...model.failure import Kind, Severity
from ...model.report import Fix, Verdict
from ..evaluation import Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, verdict_of
from .excerpt import plain_evaluator
from .fixes import Advised
from .state import State
from .trials import Trials

_MOST_TRIALS = 3

_Attempt = tuple[Fix, Callable[[Problem, Fix], Fix | None]]
"""An untried change, and its trial. That gives the change with what it found, or None if it refutes it."""


class Recompiles:
    """Finds the options for the whole graph that mend a module's problems, in a few runs for all of them."""

    def __init__(self, evaluator: Evaluator, original: State, fix_budget: int) -> None:
        self._evaluator = evaluator
        self._original = original
        self._graph = original.evaluation.graph
        # A graph that is too large for several trials of fixes is too large for several of these.
        self._trials = Trials(evaluator, min(_MOST_TRIALS, 2 * fix_budget))

    def for_problem(self, problem: Problem, advised: Advised) -> tuple[Fix, ...]:
        """The mildest changes that are not refuted, and another optimization level where that may help."""
        fixes = list(self._mildest(problem, self._attempts(problem, advised)))
        if level := other_level(problem.case, problem.kind, problem.diagnosis.culprit):
            fixes.append(level)
        return tuple(fixes)

    def _mildest(self, problem: Problem, attempts: Iterator[_Attempt]) -> Iterator[Fix]:
        """One for each compiler. tt-xla has fewer options, so it may take a greater change than tt-mlir."""
        served: set[str] = set()
        for untried, run in attempts:
            compilers = {option.compiler for option in untried.options}
            if compilers <= served:
                continue
            fix = run(problem, untried) if self._trials.budget > 0 else untried
            if fix:
                served |= compilers
                yield fix

    def _attempts(self, problem: Problem, advised: Advised) -> Iterator[_Attempt]:
        schedule = self._graph.schedule
        for fix, edit in global_edits(self._graph.program, schedule, advised.tuning, problem.case.target.arch):
            yield fix, partial(self._try_edit, edit)
        if problem.kind is Kind.DRAM_OOM and not advised.is_verified:
            for narrowing in narrowings(problem.case):
                yield narrowing.fix(schedule), partial(self._try_narrowing, narrowing)

    def _try_edit(self, edit: Change, problem: Problem, fix: Fix) -> Fix | None:
        rewriter = Rewriter(self._graph.program)
        try:
            edit(rewriter)
            edits = rewriter.edits()
        except Inapplicable:
            return None
        trial = self._trials.harmless(self._original, problem, edits)
        if trial is None:
            return None
        after, left = trial
        if left:
            return None
        validates = verdict_of(after.problems) is Verdict.PASS
        # A compute config alone changes nothing that is counted.
        bytes_moved = self._original.traffic.added_by(edits) or None
        return replace(fix, verified=True, validates=validates, bytes_moved=bytes_moved)

    def _try_narrowing(self, narrowing: Narrowing, problem: Problem, fix: Fix) -> Fix | None:
        options = self._evaluator.options
        if options.device != DeviceKind.MOCK or len(self._graph.schedule.entries) > 1:
            # The rebuilt graph has one function, and no values to compute with.
            return fix
        self._trials.budget -= 1
        graph = Graph.of_program(narrowed_program(self._graph.program, self._graph.schedule, narrowing))
        runner = plain_evaluator(self._evaluator)
        problems = find_problems(runner.evaluate(graph, trial=True), runner.options)
        self._evaluator.repeatable &= runner.repeatable
        # A lack of DRAM that only comes later is the same error.
        if any(each.kind is Kind.DRAM_OOM for each in problems):
            return None
        if not _doubtful_ops(problems) <= _doubtful_ops(self._original.problems):
            return None
        # The values were not compared again, and a narrower format may well spoil them.
        validates = verdict_of(problems) is Verdict.PASS and not options.compares_goldens
        return replace(fix, verified=True, validates=validates)


def _doubtful_ops(problems: list[Problem]) -> set[Hashable]:
    """The ops that fail or were not checked, by what they keep when a program is built anew."""
    doubtful = (each for each in problems if each.severity is Severity.ERROR or each.kind is Kind.UNCHECKED)
    return {(case.op.name, case.op.location.name) for problem in doubtful for case in problem.cases}
