"""How two compiles of one graph differ. Places are those of the new one, unless their name says otherwise."""

from __future__ import annotations

from dataclasses import dataclass

from .location import Place
from .types import Buffer


@dataclass(frozen=True, slots=True)
class OpCount:
    """An op type that one has more often than the other."""

    op: str
    old: int
    new: int


@dataclass(frozen=True, slots=True)
class Difference:
    """One thing that has changed in the same way at each of some ops of one type."""

    op: str
    what: str
    """`result`, `operand 1`, or an attribute's name."""
    old: str
    new: str
    places: tuple[Place, ...] = ()


@dataclass(frozen=True, slots=True)
class Peaks:
    """The most bytes that one kind of memory holds: for L1 on a core, and for DRAM on a chip."""

    buffer: Buffer
    old: int
    new: int
    place: Place


@dataclass(frozen=True, slots=True)
class Errors:
    """A relative RMS error in each compile."""

    old: float
    new: float


@dataclass(frozen=True, slots=True)
class OutputErrors:
    """Of one output."""

    name: str
    errors: Errors


@dataclass(frozen=True, slots=True)
class Loss:
    """An op at which the new compile loses more than the old one."""

    place: Place
    old_place: Place | None
    """None if the old compile has no such op."""
    own: Errors | None
    """Against exact arithmetic on the op's own operands. None if it is wrong even in exact arithmetic."""
    accumulated: Errors
    """At this op, or at the first after it that both compiles have. For a wrong op, at the output."""
    differences: tuple[Difference, ...]
    remark: str
    """What the IR does not show of the cause. May be empty."""


@dataclass(frozen=True, slots=True)
class Growth:
    """Where the new compile's error outgrows the old one's."""

    first: Loss
    largest: Loss
    """The op whose own error has grown most. It may be the first."""
    places: tuple[Place, ...]
    """Every op whose own error has grown."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """What `--compare` found for one graph."""

    old_file: str
    old_verdict: str
    matched_ops: int = 0
    """How many ops were found in both. Conversions are only counted, and never matched."""
    op_counts: tuple[OpCount, ...] = ()
    layouts: tuple[Difference, ...] = ()
    configs: tuple[Difference, ...] = ()
    peaks: tuple[Peaks, ...] = ()
    outputs: tuple[OutputErrors, ...] = ()
    """With goldens. Those whose error has grown most come first."""
    growth: Growth | None = None
    """Set if an output's error has grown, and an op could be found at which that starts."""
    notes: tuple[str, ...] = ()
