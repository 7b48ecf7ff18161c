"""Tries the compilers' options for the whole graph, by doing to the IR what the compiler would."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

from ...advice.compute import Settings, compute_fix, set_everywhere, settings_to_try
from ...advice.levels import other_level
from ...advice.narrowed_program import narrowed_program
from ...advice.narrowing import Narrowing, narrowings
from ...advice.widening import Widening, widenings
from ...device.environment import DeviceKind
from ...handlers import Inapplicable, Rewriter
from ...model.errors import InputError
from ...model.failure import Kind, Severity
from ...model.program import Program
from ...model.report import Fix, Verdict
from ..evaluation import Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, verdict_of
from .excerpt import plain_evaluator
from .fixes import Advised
from .state import State
from .trials import Trials
from .unprinted import unprinted_graph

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
        program = self._graph.program
        schedule = self._graph.schedule
        case = problem.case
        if problem.kind is Kind.DRAM_OOM and not advised.is_verified:
            for narrowing in narrowings(case):
                yield narrowing.fix(schedule), partial(self._try_narrowing, narrowing)
        if problem.kind is not Kind.GOLDEN_MISMATCH:
            return
        wider: list[_Attempt] = [(each.fix(schedule), partial(self._try_widening, each)) for each in widenings(case)]
        configs: list[_Attempt] = [
            (compute_fix(program, settings), partial(self._try_compute_config, settings))
            for settings in settings_to_try(program, advised.compute_settings, case.target.arch)
        ]
        # Where a config is known to mend it for some ops, that is likelier than a format, and takes no memory.
        yield from configs + wider if advised.is_verified else wider + configs

    def _try_compute_config(self, settings: Settings, problem: Problem, fix: Fix) -> Fix | None:
        rewriter = Rewriter(self._graph.program)
        try:
            set_everywhere(rewriter, self._graph.program, settings)
            edits = rewriter.edits()
        except Inapplicable:
            return None
        trial = self._trials.on_text(self._original, edits, [problem])
        if trial is None or any(trial.harm([problem])) or trial.escapes_its_kernel(problem):
            return None
        if trial.left_to_mend(problem):
            return None
        return replace(fix, verified=True, validates=verdict_of(trial.after.problems) is Verdict.PASS)

    def _try_widening(self, widening: Widening, problem: Problem, fix: Fix) -> Fix | None:
        program = self._graph.program
        if any(function.on_host for function in program.functions):
            # Such a function is not printed, so the module would not be whole.
            return fix
        return self._try_program(widening.program(program, self._graph.schedule), self._evaluator, problem, fix)

    def _try_narrowing(self, narrowing: Narrowing, problem: Problem, fix: Fix) -> Fix | None:
        options = self._evaluator.options
        if options.device != DeviceKind.MOCK or len(self._graph.schedule.entries) > 1:
            # The rebuilt graph has one function, and no values to compute with.
            return fix
        program = narrowed_program(self._graph.program, self._graph.schedule, narrowing)
        runner = plain_evaluator(self._evaluator)
        tried = self._try_program(program, runner, problem, fix)
        self._evaluator.repeatable &= runner.repeatable
        if tried and options.compares_goldens:
            # The values were not compared again, and a narrower format may well spoil them.
            return replace(tried, validates=False)
        return tried

    def _try_program(self, program: Program, evaluator: Evaluator, problem: Problem, fix: Fix) -> Fix | None:
        """For a change that alters signatures. It must leave no error of the problem's kind, and harm no other op."""
        self._trials.budget -= 1
        try:
            # Goldens are found through the text.
            graph = Graph.of_program(program) if evaluator.options.compares_goldens else unprinted_graph(program)
            evaluation = evaluator.evaluate(graph, trial=True)
        except InputError:
            # The change could not be made on this module, which says nothing against it.
            return fix
        problems = find_problems(evaluation, evaluator.options)
        if any(each.kind is problem.kind and each.severity is Severity.ERROR for each in problems):
            return None
        # The problem's own ops must have been checked this time.
        if not _doubtful_ops(problems) <= _doubtful_ops(self._original.problems) - _doubtful_ops([problem]):
            return None
        return replace(fix, verified=True, validates=verdict_of(problems) is Verdict.PASS)


def _doubtful_ops(problems: list[Problem]) -> set[Hashable]:
    """The ops that fail or were not checked, by what they keep when a program is built anew."""
    doubtful = (each for each in problems if each.severity is Severity.ERROR or each.kind is Kind.UNCHECKED)
    return {(case.op.name, case.op.location.name) for problem in doubtful for case in problem.cases}
