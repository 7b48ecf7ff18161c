"""The one shape of an analysis: something that a validation works out for every op, if it is asked to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from ...device.target import Target
from ...model.accuracy import Accuracy
from ...model.failure import Failure
from ...model.memory import MemoryProfile
from ...model.report import Reproducer
from ...model.steps import StepTable
from ...runtime.protocol import Outcome, RunOptions
from ..inputs.graph import Graph
from ..options import Options

if TYPE_CHECKING:
    from ...kernels.pool import KernelPool

Section = StepTable | MemoryProfile | Accuracy
"""What an analysis puts into the report. Its rows are keyed by step."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What is analysed."""

    graph: Graph
    target: Target
    options: Options
    run_again: Callable[[RunOptions], Outcome]
    """Runs the graph once more. That run has no say in the verdict, but through `Analysis.outcome_of`."""
    progress: Callable[[int, int], None] | None = None
    kernel_pool: KernelPool | None = None
    """Set if the options ask for real kernels."""


@dataclass(frozen=True)
class AnalysisResult:
    """What an analysis adds to the report."""

    section: Section | None
    """None if it could not be worked out. A note then says why."""
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    """Only an analysis that `judges` may give any."""
    kernel_faults: Mapping[int, Reproducer] = field(default_factory=dict)
    """By step, one op with its data, for a failure that only a real kernel shows."""


class Analysis(ABC):
    """One analysis of one graph. It is made before the graph runs, and asked for its result afterwards."""

    title: ClassVar[str]
    """As in "the comparison with goldens"."""
    judges: ClassVar[bool] = False
    """It can fail a graph. It is then repeated in each trial of a fix, and a graph that it broke on does not pass."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def prepare_run(self, run: RunOptions) -> RunOptions:
        """What it needs of the run that gives the verdict."""
        return run

    def outcome_of(self, run: RunOptions) -> Outcome | None:
        """The outcome of the run that gives the verdict, if a run of its own can spare that one."""
        return None

    @abstractmethod
    def analyse(self, outcome: Outcome) -> AnalysisResult:
        """`outcome` is that of the run that gives the verdict."""


def report_fields(sections: Iterable[Section]) -> dict[str, Any]:
    """Where the sections go in a `Report`."""
    fields: dict[str, Any] = {"tables": ()}
    for section in sections:
        if isinstance(section, MemoryProfile):
            fields["memory"] = section
        elif isinstance(section, Accuracy):
            fields["accuracy"] = section
        else:
            fields["tables"] += (section,)
    return fields
