"""Runs a graph, and collects all that went wrong. A first run and each trial of a fix go the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ..device.environment import DeviceKind
from ..device.target import Target, choose_target
from ..model.accuracy import Accuracy
from ..model.failure import Failure, Kind
from ..runtime.dispatch import Runtime
from ..runtime.protocol import Outcome, RunOptions
from .graph import Graph
from .options import Options

Progress = Callable[[int, int], None]
"""Told, about ten times a second, how many steps of how many are done."""


@dataclass(frozen=True)
class Evaluation:
    graph: Graph
    target: Target
    outcome: Outcome
    failures: tuple[Failure, ...]
    """In execution order."""
    notes: tuple[str, ...] = ()
    accuracy: Accuracy | None = None


class Evaluator:
    def __init__(self, runtime: Runtime, options: Options, progress: Progress | None = None) -> None:
        self.runtime, self.options, self._progress = runtime, options, progress
        self.repeatable = True
        """No run so far depended on the clock or on the state of the machine."""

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
            from .accuracy import GoldenRun

            goldens = GoldenRun(graph, target, options)
            run = goldens.with_real_values(run)
        outcome = self.runtime.submit(graph.binary, target, run, progress and (lambda step: progress(step, total)))
        if any(map(_depends_on_the_machine, outcome.failures)):
            self.repeatable = False
        evaluation = Evaluation(graph, target, outcome, outcome.failures, tuple(_limits(graph, target, outcome)))
        if options.memory and not trial:
            from .memory import with_memory

            evaluation = with_memory(evaluation, self.runtime, options, progress)
        return goldens.added_to(evaluation) if goldens else evaluation


def _depends_on_the_machine(failure: Failure) -> bool:
    # A crash may be the kernel's answer to a lack of host memory, and a full disk fails the kernel cache.
    symptoms = ("bad_alloc", "MemoryError", "No space left", "build failed", "Too many open", "Resource temporarily")
    return failure.kind in (Kind.CRASH, Kind.HANG) or any(symptom in failure.message for symptom in symptoms)


def _limits(graph: Graph, target: Target, outcome: Outcome) -> Iterator[str]:
    if graph.schedule.traced:
        yield "traced functions were run inline, so the size of the trace buffer is not checked"
    if target.compiled_grid and all(outcome.grid) and outcome.grid != target.compiled_grid:
        compiled, opened = ("x".join(map(str, grid)) for grid in (target.compiled_grid, outcome.grid))
        yield f"the module was compiled for a grid of {compiled} cores, and {target.board} has {opened}"
