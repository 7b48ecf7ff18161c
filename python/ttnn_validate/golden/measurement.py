"""What is kept of one function's run."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..host.dataflow import Dataflow
from ..host.node import Node
from ..kernels.source import KernelSource
from ..model.accuracy import Choices, Score
from .fingerprint import Fingerprint
from .goldens import Golden
from .versions import Change


@dataclass(frozen=True, slots=True)
class Check:
    """The scores of one value against one golden."""

    golden: Golden
    actual: Score
    """In the chip's arithmetic."""
    exact: Score
    """In exact arithmetic."""
    misses_write: bool = False
    """The value is an argument whose write in place is lost or wrong. The scores are then of the written part alone."""


@dataclass(frozen=True, slots=True)
class Measured:
    """All the scores of one value."""

    alone: Score
    """Its op's own error."""
    accumulated: Score
    """Against the same graph in exact arithmetic."""
    checks: tuple[Check, ...] = ()
    """One for each of its goldens, the most trusted first."""
    own_share: float = 0.0
    """The share of its squared error that its own op adds."""
    modelled: Score | None = None
    """With a device's or a kernel's values, what the model of the chip predicts for `alone`."""
    wrong_kernel: Score | None = None
    """Its op's own error, if that fails and is far beyond what is predicted."""

    @property
    def best(self) -> Score:
        """The score to report: against its most trusted golden, or else against exact arithmetic."""
        return self.checks[0].actual if self.checks else self.accumulated

    @property
    def passed(self) -> bool:
        return self.accumulated.passed and all(check.actual.passed and check.exact.passed for check in self.checks)


@dataclass(frozen=True, slots=True)
class OutputFacts:
    """What is known of an output beyond its scores."""

    all_nan: bool
    """In exact arithmetic."""
    bf16_alone: Score | None
    wrong_rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class LostIntegers:
    """Integers that a float changed, and that are used as integers afterwards."""

    change: Change
    user: Node


@dataclass
class Measurement:
    """The scores of all the values of one function."""

    graph: Dataflow
    values: dict[int, Measured] = field(default_factory=dict)
    """Those that are only moved are left out, unless they have a golden or are outputs."""
    outputs: dict[int, OutputFacts] = field(default_factory=dict)
    """By value."""
    choices: dict[int, Choices] = field(default_factory=dict)
    """By value, the discrete results in whose place the run went on with the golden's."""
    lost_integers: list[LostIntegers] = field(default_factory=list)
    """In the order of their users."""
    fingerprints: dict[int, Fingerprint] = field(default_factory=dict)
    """Of the exact values, if there is a reference to pair them with."""
    uncomputable: dict[Node, str] = field(default_factory=dict)
    """The ops that the host cannot evaluate, each with the reason."""
    taken_on_trust: dict[Node, str] = field(default_factory=dict)
    """Those of them whose kernels' results stand for their exact ones, so that later ops have operands."""
    inexact: set[int] = field(default_factory=set)
    """The values that depend on such an op."""
    kernels: KernelSource | None = None

    def checks(self, value: int) -> tuple[Check, ...]:
        measured = self.values.get(value)
        return measured.checks if measured else ()
