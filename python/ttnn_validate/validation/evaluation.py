"""Runs a graph, and collects all that went wrong. A first run and each trial of a fix go the same way."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from ..device.environment import DeviceKind
from ..device.target import Target
from ..model.accuracy import Accuracy
from ..model.bugs import BugLog
from ..model.failure import Failure, Kind
from ..model.report import Reproducer
from ..model.wording import dimensions
from ..runtime.debug_env import DebugEnv
from ..runtime.dispatch import Runtime
from ..runtime.machine import lacks_host_memory
from ..runtime.protocol import Outcome, Request, RunOptions
from ..runtime.rehearsals import Lookout, WorthRehearsing, rehearse
from .analyses.base import Analysis, AnalysisResult, Section, Subject
from .analyses.registry import wanted_analyses
from .cache import record_store
from .inputs.graph import Graph
from .options import Options, run_options, target_for

if TYPE_CHECKING:
    from ..kernels.pool import KernelPool

Progress = Callable[[int, int], None]
"""Told, about ten times a second, how many steps of how many are done."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """What one run of a graph and its analyses found, before any of it is explained."""

    graph: Graph
    target: Target
    outcome: Outcome
    failures: tuple[Failure, ...]
    """In execution order."""
    notes: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()
    kernel_faults: Mapping[int, Reproducer] = field(default_factory=dict)
    bugs: BugLog = field(default_factory=BugLog)
    """That of the whole validation."""

    @property
    def accuracy(self) -> Accuracy | None:
        return next((section for section in self.sections if isinstance(section, Accuracy)), None)

    def extended(self, result: AnalysisResult) -> Evaluation:
        """With what one more analysis found."""
        failures = self.failures
        if result.failures:
            failures = tuple(sorted(failures + result.failures, key=lambda failure: failure.step))
        sections = self.sections if result.section is None else (*self.sections, result.section)
        cases = {**self.kernel_faults, **result.kernel_faults}
        return replace(self, failures=failures, notes=self.notes + result.notes, sections=sections, kernel_faults=cases)


class Evaluator:
    """Evaluates the graphs of one validation: the user's, and the edited copies that trials make of it."""

    def __init__(
        self,
        runtime: Runtime,
        options: Options,
        bugs: BugLog,
        progress: Progress | None = None,
        kernel_pool: KernelPool | None = None,
    ) -> None:
        self.runtime = runtime
        self.options = options
        self.bugs = bugs
        self.repeatable = True
        """No run so far depended on the clock or on the state of the machine."""
        self._progress = progress
        self._kernel_pool = kernel_pool
        self._records = record_store(options)

    def evaluate(self, graph: Graph, trial: bool = False) -> Evaluation:
        """A `trial` is run for its failures alone."""
        graph = graph.only(self.options.functions, self.options.residents)
        target = target_for(graph.program, self.options)
        submit = partial(self._submit, graph, target)
        subject = Subject(
            graph=graph,
            target=target,
            options=self.options,
            run_again=submit,
            progress=self._progress,
            kernel_pool=self._kernel_pool,
        )
        analyses = [kind(subject) for kind in wanted_analyses(self.options) if kind.judges or not trial]

        run = run_options(self.options, keep_programs=trial)
        for analysis in analyses:
            run = analysis.prepare_run(run)
        spared = (analysis.outcome_of(run) for analysis in analyses)
        outcome = next(filter(None, spared), None) or submit(run)
        if any(map(_depends_on_the_machine, outcome.failures)):
            self.repeatable = False

        evaluation = Evaluation(
            graph=graph,
            target=target,
            outcome=outcome,
            failures=outcome.failures,
            notes=tuple(_limits(graph, target, outcome)),
            bugs=self.bugs,
        )
        for analysis in analyses:
            evaluation = evaluation.extended(self._result_of(analysis, outcome))
        return evaluation

    def _submit(self, graph: Graph, target: Target, run: RunOptions) -> Outcome:
        total = len(graph.schedule.steps)
        run = replace(run, records=self._records if target.setup.kind is DeviceKind.MOCK else None)
        binary = graph.binary_for(target.setup.kind)
        request = Request(binary=binary, env=DebugEnv.get(), setup=target.setup, options=run)
        lookout = Lookout(graph.schedule, cores=self.runtime.cores if request.may_replay(graph.schedule) else 1)
        if run.memory:
            self.runtime.meanwhile(graph.rows)

        def on_step(step: int) -> None:
            if not self.runtime.is_recovering:
                lookout.on_step(step)
            if self._progress:
                self._progress(step, total)

        submit = partial(self.runtime.submit, binary, target, run, on_step=on_step, step_count=total)
        try:
            outcome = submit()
        except WorthRehearsing as worth:
            rehearse(request, worth.stretches, self.runtime)
            outcome = submit()
        _log.debug("ran %d steps on %s, with %d failures", total, target.board, len(outcome.failures))
        for bug in outcome.bugs:
            self.bugs.add(bug)
        return outcome

    def _result_of(self, analysis: Analysis, outcome: Outcome) -> AnalysisResult:
        if not analysis.judges:
            return analysis.analyse(outcome)
        with self.bugs.catching(analysis.title):
            return analysis.analyse(outcome)
        last_step = len(analysis.subject.graph.schedule.steps) - 1
        message = f"{analysis.title} was not finished, because of a bug in ttnn-validate"
        return AnalysisResult(None, failures=(Failure.unchecked(last_step, message),))


def _depends_on_the_machine(failure: Failure) -> bool:
    # A crash may be how TT-NN takes a lack of host memory.
    return failure.kind in (Kind.CRASH, Kind.HANG) or lacks_host_memory(failure)


def _limits(graph: Graph, target: Target, outcome: Outcome) -> Iterator[str]:
    if graph.schedule.traced:
        yield "traced functions were run inline, so the size of the trace buffer is not checked"
    if target.compiled_grid and all(outcome.grid) and outcome.grid != target.compiled_grid:
        compiled = dimensions(target.compiled_grid)
        opened = dimensions(outcome.grid)
        yield f"the module was compiled for a grid of {compiled} cores, and {target.board} has {opened}"
