"""TT-NN kills its process, or never returns."""

from __future__ import annotations

from ...model.failure import Kind
from ...model.program import Op
from ..base import Diagnosis, Handler
from ..case import Case
from ..remedies.phrases import given
from ..remedies.windows import kernel_overhang

_DIVISORS = ("stride", "step", "groups", "dilation", "kernel_size", "num_heads", "num_groups", "scale_factor")


class Crash(Handler):
    """Looks for the attributes that are known to crash TT-NN."""

    kind = Kind.CRASH

    def explain(self, case: Case) -> Diagnosis:
        title = "it crashes TT-NN"
        if division := _division_by_zero(case.op):
            return Diagnosis(title, division)
        if overhang := kernel_overhang(case.op):
            return Diagnosis(title, overhang)
        return Diagnosis(title, given(case), ("--repro writes a script for a bug report",))


class Hang(Handler):
    """For an op that runs out of time."""

    kind = Kind.HANG

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("TT-NN does not return from it", given(case), ("--op-timeout sets how long to wait",))


def _division_by_zero(op: Op) -> str | None:
    for name in _DIVISORS:
        value = op.attributes.get(name)
        if value == 0 or (isinstance(value, tuple) and 0 in value):
            shown = list(value) if isinstance(value, tuple) else value
            return f"its {name} is {shown}, and TT-NN divides by it without a check"
    return None
