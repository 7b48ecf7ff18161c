"""The memory of every op."""

from __future__ import annotations

from dataclasses import replace

from ...runtime.protocol import Outcome, RunOptions
from ..options import Options, run_options
from ..step_rows import step_text
from .base import Analysis, AnalysisResult


class MemoryAnalysis(Analysis):
    """Measures memory in a run of its own, so that measuring cannot change the verdict."""

    title = "the measurement of memory"

    def analyse(self, outcome: Outcome) -> AnalysisResult:
        profile = self.subject.run_again(measuring(self.subject.options)).memory
        if profile is None:
            return AnalysisResult(None, notes=("memory was not measured, because TT-NN kept crashing",))
        graph = self.subject.graph
        ops = []
        for op, step in zip(profile.ops, graph.schedule.steps, strict=True):
            ops.append(replace(op, ir=step_text(step, graph.lines)))
        return AnalysisResult(replace(profile, ops=tuple(ops)))


def measuring(options: Options) -> RunOptions:
    """For a run that is made for its measurements alone."""
    return run_options(options, memory=True, loops=1, check_leaks=False)
