"""The formats that were chosen for a model's weights, and what each costs."""

from __future__ import annotations

from dataclasses import dataclass, field
from types import MappingProxyType

from .types import DType

FORMAT_NAMES = MappingProxyType({DType.BF16: "bf16", DType.BFP8: "bfp8", DType.BFP4: "bfp4"})
"""The formats that a weight can have, the widest first, each with its short name."""
FORMATS = tuple(FORMAT_NAMES)


@dataclass(frozen=True, slots=True)
class FormatCost:
    """One weight in one format."""

    format: DType
    bytes: int
    error: float
    """The relative RMS of the worst output, if this weight has this format and all ops but its own are exact."""


@dataclass(frozen=True, slots=True)
class ChosenWeight:
    """A weight, or several that must share a format because they are fused."""

    names: tuple[str, ...]
    """As the graph has them."""
    format: DType
    costs: tuple[FormatCost, ...]
    """One for each format, the widest first."""
    is_filter: bool = False
    """A convolution takes it."""


@dataclass(frozen=True, slots=True)
class FormatRun:
    """The emulated outputs with some assignment of formats."""

    name: str
    """A format's short name if all weights have it; else `chosen`, or `holdout` for that on the second inputs."""
    bytes: int
    """Of the weights that were searched."""
    passed: bool
    pcc: float
    """The lowest of any output."""
    rel_rms: float
    """The highest of any output."""


@dataclass(frozen=True, slots=True)
class FormatChoice:
    """The result of a search for the smallest formats that pass."""

    problem: str | None = None
    """Why nothing was chosen."""
    chosen: FormatRun | None = None
    """With the figures of the last run, which was a whole validation."""
    holdout: FormatRun | None = None
    uniform: tuple[FormatRun, ...] = ()
    weights: tuple[ChosenWeight, ...] = ()
    """In execution order. Empty if nothing was chosen."""
    overrides: dict[str, str] = field(default_factory=dict)
    """The file for tt-xla."""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    trials: int = 0
    """How many assignments were emulated."""
