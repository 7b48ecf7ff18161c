"""The memory of every op."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ...runtime.protocol import Outcome, RunOptions
from ..options import Options, run_options
from .base import Analysis, AnalysisResult


class MemoryAnalysis(Analysis):
    """Measures memory. The graph is run again for its verdict if measuring may have changed that."""

    title = "the measurement of memory"

    @cached_property
    def _measured(self) -> Outcome:
        return self.subject.run_again(measuring(self.subject.options))

    def outcome_of(self, run: RunOptions) -> Outcome | None:
        asks_no_more = replace(run, memory=True) == measuring(self.subject.options)
        return self._measured if asks_no_more and self._measured.is_verdict else None

    def analyse(self, outcome: Outcome) -> AnalysisResult:
        measurements = self._measured.memory
        if measurements is None:
            return AnalysisResult(None, notes=("memory was not measured, because TT-NN kept crashing",))
        return AnalysisResult(measurements.profile(self.subject.graph.rows()))


def measuring(options: Options) -> RunOptions:
    """For a run that measures memory."""
    return run_options(options, memory=True, loops=1, check_leaks=False)
