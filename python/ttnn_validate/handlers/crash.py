"""TT-NN kills its process, or never returns."""

from __future__ import annotations

from ..model.failure import Kind
from ..model.wording import described, listed
from .base import Diagnosis, Handler
from .case import Case

_DIVISORS = ("stride", "step", "groups", "dilation", "kernel_size", "num_heads", "num_groups", "scale_factor")


class Crash(Handler):
    kind = Kind.CRASH

    def explain(self, case: Case) -> Diagnosis:
        title = "it crashes TT-NN"
        for name in _DIVISORS:
            value = case.op.attributes.get(name)
            if value == 0 or (isinstance(value, tuple) and 0 in value):
                shown = list(value) if isinstance(value, tuple) else value
                return Diagnosis(title, f"its {name} is {shown}, and TT-NN divides by it without a check")
        return Diagnosis(title, given(case), ("--repro writes a script for a bug report",))


class Hang(Handler):
    kind = Kind.HANG

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("TT-NN does not return from it", given(case), ("--op-timeout sets how long to wait",))


def given(case: Case) -> str:
    if case.operands:
        return f"it is given {listed(map(described, case.operands.values()))}"
    return f"it is asked for {listed(map(described, case.results.values()))}"
