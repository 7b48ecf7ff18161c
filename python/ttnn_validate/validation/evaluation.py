"""Runs a graph, and collects all that went wrong. A first run and each trial of a fix go the same way."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from ..device.environment import DeviceKind
from ..device.target import Target, choose_target
from ..model.accuracy import Accuracy
from ..model.bugs import BugLog
from ..model.failure import Failure, Kind, Severity
from ..runtime.dispatch import Runtime
from ..runtime.machine import lacks_host_memory
from ..runtime.protocol import Outcome, RunOptions
from .inputs.graph import Graph
from .options import Options

Progress = Callable[[int, int], None]
"""Told, about ten times a second, how many steps of how many are done."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    graph: Graph
    target: Target
    outcome: Outcome
    failures: tuple[Failure, ...]
    """In execution order."""
    notes: tuple[str, ...] = ()
    accuracy: Accuracy | None = None
    bugs: BugLog = field(default_factory=BugLog)
    """That of the whole validation."""


class Evaluator:
    def __init__(self, runtime: Runtime, options: Options, bugs: BugLog, progress: Progress | None = None) -> None:
        self.runtime = runtime
        self.options = options
        self.bugs = bugs
        self.repeatable = True
        """No run so far depended on the clock or on the state of the machine."""
        self._progress = progress

    def evaluate(self, graph: Graph, trial: bool = False) -> Evaluation:
        """A `trial` is run for its failures alone."""
        options, progress = self.options, self._progress
        graph = graph.only(options.functions)
        target = choose_target(graph.program, DeviceKind(options.device), options.device_options())
        run = RunOptions(options.retain_inputs, options.op_timeout, options.loops, options.functions, trial)
        run = replace(run, check_leaks=options.check_memory_leak)
        total = len(graph.schedule.steps)
        goldens = None
        if options.compares_goldens:
            from .analyses.accuracy.analysis import GoldenRun

            goldens = GoldenRun(graph, target, options)
            run = goldens.with_real_values(run)
        on_step = (lambda step: progress(step, total)) if progress else None
        outcome = self.runtime.submit(graph.binary, target, run, on_step, step_count=total)
        _log.debug("ran %d steps on %s, with %d failures", total, target.board, len(outcome.failures))
        for bug in outcome.bugs:
            self.bugs.add(bug)
        if any(map(_depends_on_the_machine, outcome.failures)):
            self.repeatable = False
        notes = tuple(_limits(graph, target, outcome))
        evaluation = Evaluation(graph, target, outcome, outcome.failures, bugs=self.bugs, notes=notes)
        if options.memory and not trial:
            from .analyses.memory import with_memory

            evaluation = with_memory(evaluation, self.runtime, options, progress)
        if goldens is None:
            return evaluation
        with self.bugs.catching("the comparison with goldens"):
            return goldens.added_to(evaluation)
        message = "its values were not compared, because of a bug in ttnn-validate"
        not_compared = Failure(total - 1, message, Kind.UNCHECKED, Severity.WARNING)
        return replace(evaluation, failures=(*evaluation.failures, not_compared))


def _depends_on_the_machine(failure: Failure) -> bool:
    # A crash may be how TT-NN takes a lack of host memory.
    return failure.kind in (Kind.CRASH, Kind.HANG) or lacks_host_memory(failure)


def _limits(graph: Graph, target: Target, outcome: Outcome) -> Iterator[str]:
    if graph.schedule.traced:
        yield "traced functions were run inline, so the size of the trace buffer is not checked"
    if target.compiled_grid and all(outcome.grid) and outcome.grid != target.compiled_grid:
        compiled, opened = ("x".join(map(str, grid)) for grid in (target.compiled_grid, outcome.grid))
        yield f"the module was compiled for a grid of {compiled} cores, and {target.board} has {opened}"
