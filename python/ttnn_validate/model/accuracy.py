"""How close a graph's numbers are to their goldens. Every float here is finite, so that it is valid JSON."""

from __future__ import annotations

from dataclasses import dataclass

from .kernels import KernelUse
from .location import Place
from .types import Spelled


@dataclass(frozen=True, slots=True)
class Tolerance:
    """How far a tensor may be from its golden, and pass."""

    pcc: float = 0.99
    rel_rms: float = 0.1
    atol: float = 1e-8
    rtol: float = 1e-5
    """With `atol`, what `allclose` means. Tensors that are that close pass whatever else they score."""


@dataclass(frozen=True, slots=True)
class Score:
    """One tensor against its golden. Places where both hold the same NaN or infinity are left out."""

    passed: bool
    pcc: float
    """Where it is undefined (one element, or a constant golden), 1 for a pass and otherwise 0."""
    rel_rms: float
    """The RMS of the error over the RMS of the golden; 1 for any error in a golden of zeros."""
    max_error: float
    allclose: bool
    mean_error: float
    rms_error: float
    cosine: float
    remark: str
    """Why it failed, or why it passed although the figures look bad. Otherwise empty."""


class GoldenOrigin(Spelled):
    """Where a golden came from."""

    GIVEN = "given"
    """A file or arrays from the user."""
    EMBEDDED = "embedded"
    """The binary."""
    REFERENCE = "reference"
    """The graph before lowering, run exactly."""
    EXACT = "exact"
    """The same graph, run exactly."""


@dataclass(frozen=True, slots=True)
class OutputScore(Score):
    """One output against the best golden that it has, in the order of `GoldenOrigin`."""

    function: str
    index: int
    shape: tuple[int, ...]
    golden: GoldenOrigin
    step: int
    """The step that makes it, at `place`."""
    place: Place
    argument: int | None = None
    """The position of the argument, if it is one that is written in place. Such outputs come after the results."""

    @property
    def name(self) -> str:
        return output_name(self.index, self.argument)


def output_name(index: int, argument: int | None) -> str:
    """An output in words."""
    return f"output {index}" if argument is None else f"argument {argument} (written in place)"


@dataclass(frozen=True, slots=True)
class OpAccuracy:
    """One result of one op that computes or rounds. Ops that only move data have no row unless they have a golden."""

    step: int
    place: Place
    result: int
    shape: tuple[int, ...]
    dtype: str
    alone: Score
    """The op's own error: its result against exact arithmetic on the very same operands."""
    accumulated: Score
    """With all the error before it: against its golden from `golden`."""
    golden: GoldenOrigin
    counterpart: Place | None = None
    """The op of the reference graph that holds the same values."""


class Cause(Spelled):
    """Why a value does not match its golden."""

    LOWERING = "lowering"
    """Even in exact arithmetic the graph does not compute its golden."""
    PRECISION = "precision"
    """In exact arithmetic it does."""
    DEVICE = "device"
    """The result of a device, or of a kernel on the simulator, is much further off than its arithmetic explains."""
    GOLDEN = "golden"
    """The golden is at fault: it fits no value of the graph, or contradicts the goldens after it."""


@dataclass(frozen=True, slots=True)
class Blame:
    """The first op that causes a mismatch. There is one for each `golden_mismatch` finding."""

    step: int
    place: Place
    cause: Cause
    message: str
    details: tuple[str, ...] = ()
    counterpart: Place | None = None
    """The op of the reference graph that it should have matched."""
    contributors: tuple[int, ...] = ()
    """For a loss of precision, every step that adds to it, those with the largest error of their own first."""


@dataclass(frozen=True, slots=True)
class Accuracy:
    """The result of the accuracy analysis."""

    values: str
    """Where the numbers came from: `emulated`, `device`, or `kernels` if any op ran on the simulator."""
    outputs: tuple[OutputScore, ...] = ()
    ops: tuple[OpAccuracy, ...] = ()
    """In execution order."""
    blames: tuple[Blame, ...] = ()
    inputs: str = ""
    """Where they came from, in words: `inputs.npz`, `random (seed 0)`, `inputs.npz, and 3 of 9 random (seed 0)`."""
    random_inputs: int = 0
    """How many were made up. Random inputs can hide a fault."""
    goldens: tuple[str, ...] = ()
    """Each source that was used, in words."""
    tolerance: Tolerance = Tolerance()
    kernels: KernelUse | None = None
    """Set if real kernels were asked for."""
