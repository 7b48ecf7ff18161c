"""How close a graph's numbers are to their goldens. Every float here is finite, so that it is valid JSON."""

from __future__ import annotations

from dataclasses import dataclass
from types import MappingProxyType

from .kernels import KernelUse
from .location import Place
from .types import Spelled

OUTPUT_NAMES = "ttnn_validate.output_names"
"""The attribute in which a function that is built in code names its results."""
OUTPUT_NUMBERS = "ttnn_validate.output_numbers"
"""The attribute in which it says which of a model's outputs each result is, or `NO_OUTPUT`."""
NO_OUTPUT = -1
VALUES_IN_WORDS = MappingProxyType(
    {"emulated": "emulated values", "device": "the device's values", "kernels": "simulated and emulated values"}
)
"""By `Accuracy.values`."""


@dataclass(frozen=True, slots=True)
class Tolerance:
    """How far a tensor may be from its golden, and pass."""

    pcc: float = 0.99
    rel_rms: float = 0.1
    atol: float = 1e-8
    rtol: float = 1e-5
    """With `atol`, what `allclose` means. Tensors that are that close pass whatever else they score."""
    min_agreement: float = 0.0
    """The least share of an op's choices that must be the golden's. Above it, choices that differ are a warning."""


@dataclass(frozen=True, slots=True)
class Score:
    """One tensor against its golden. Places where both hold the same NaN or infinity are left out."""

    passed: bool
    pcc: float
    """Where it is undefined (one element, or a constant golden), 1 for a pass and otherwise 0."""
    rel_rms: float
    """The RMS of the error over that of the golden, or of its terms if they cancel; else 1 in a golden of zeros."""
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
    label: str | None = None
    """What the model calls it."""
    bf16_alone: Score | None = None
    """Its score if every op were exact, and every tensor that is not float32 were rounded to bfloat16."""
    wrong_rows: tuple[int, ...] = ()
    """If only some rows of a batch are wrong, their positions on the first axis."""

    @property
    def name(self) -> str:
        return output_name(self.index, self.argument, self.label)


def output_name(index: int, argument: int | None, label: str | None = None) -> str:
    """An output in words."""
    quoted = f' "{label}"' if label else ""
    return f"output {index}{quoted}" if argument is None else f"argument {argument}{quoted} (written in place)"


@dataclass(frozen=True, slots=True)
class Choices:
    """The discrete results of one op that rounding can flip. The run went on with the golden's in their place."""

    step: int
    place: Place
    count: int
    differing: int
    """Those that are neither the golden's, nor tie with it in exact arithmetic."""
    agreement: float
    """The share of the others."""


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
    golden_name: str = ""
    """Where its golden is from, in words, such as a file's name. Empty for the same graph in exact arithmetic."""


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


class LossKind(Spelled):
    """How precision is lost."""

    OP = "op"
    """One op's own error does most of the harm."""
    SPREAD = "spread"
    """No op stands out."""
    MAGNIFIED = "magnified"
    """One op makes the small errors of its operands large."""
    INTEGERS = "integers"
    """Integers do not survive a float."""
    CHOICES = "choices"
    """Too few of an op's choices are the golden's."""


@dataclass(frozen=True, slots=True)
class Share:
    """The part of a value's squared error that is estimated to come from a group of ops."""

    name: str
    share: float
    ops: int


@dataclass(frozen=True, slots=True)
class Blame:
    """The first op that causes a mismatch. There is one for each `golden_mismatch` error."""

    step: int
    place: Place
    cause: Cause
    message: str
    details: tuple[str, ...] = ()
    counterpart: Place | None = None
    """The op of the reference graph that it should have matched."""
    contributors: tuple[int, ...] = ()
    """For a loss of precision, every step that adds to it, those with the largest error of their own first."""
    loss: LossKind | None = None
    """Set if the cause is `precision`."""
    by_op_type: tuple[Share, ...] = ()
    """For a loss that no one op causes, the largest shares of it."""
    by_layer: tuple[Share, ...] = ()
    against_counterpart: Score | None = None
    """Its result against that of `counterpart`, both in exact arithmetic. None if the blame is only a best guess."""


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
    choices: tuple[Choices, ...] = ()
    """In execution order."""
