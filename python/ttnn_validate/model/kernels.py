"""Which of a graph's ops ran as real kernels on the simulator, and why the others did not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from .location import Place
from .types import Spelled

DEFAULT_KERNEL_BUDGET = 1 << 26
"""In the units of `kernels.work`. It is 10 to 50 seconds of one core."""


class Reason(Spelled):
    """Why an op did not run on the simulator."""

    REPEAT = "repeat"
    """An op just like it did, and its kernel agreed with the emulation."""
    REFUSED = "refused"
    """No simulator could run it."""
    OVER_BUDGET = "over_budget"
    RANDOM = "random"
    SEVERAL_CHIPS = "several_chips"
    FAILS = "fails"
    """It has an error of its own, or no known call."""
    NO_OPERANDS = "no_operands"
    """An op before it has no values."""


@dataclass(frozen=True, slots=True)
class OpValues:
    """Where the values of one op on the device came from."""

    step: int
    place: Place
    computes: bool
    """It does arithmetic, as opposed to creating, moving or storing elements."""
    chip: str | None = None
    """The chip on whose simulator it ran. None if it did not run, and is emulated."""
    reason: Reason | None = None
    detail: str = ""
    """Why it did not run, or not on its own chip, in words."""


@dataclass(frozen=True, slots=True)
class Tally:
    """How many ops of some sort got their values where."""

    total: int
    kernels: dict[str, int]
    """By chip."""
    emulated: dict[Reason, int]

    @staticmethod
    def of(ops: Iterable[OpValues]) -> Tally:
        ops = list(ops)
        kernels = Counter(op.chip for op in ops if op.chip)
        emulated = Counter(op.reason for op in ops if op.reason)
        return Tally(len(ops), kernels=dict(kernels.most_common()), emulated=dict(emulated.most_common()))


@dataclass(frozen=True, slots=True)
class KernelUse:
    """What `--kernels` came to."""

    chip: str
    """The one that the graph is for."""
    computing: Tally
    moving: Tally
    ops: tuple[OpValues, ...]
    """In execution order. Transfers, constants and work on the host have no kernel, and no row."""

    def chip_at(self, step: int) -> str | None:
        """The chip on whose simulator this step ran."""
        return next((op.chip for op in self.ops if op.step == step), None)
