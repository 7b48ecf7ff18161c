"""TT-NN kills its process, or never returns."""

from __future__ import annotations

from ...model.failure import Kind
from ...model.wording import described, listed
from ..base import Diagnosis, Handler
from ..case import Case
from ..remedies.configs import CONVOLUTIONS, POOLS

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
        if overhang := kernel_overhang(case):
            return Diagnosis(title, overhang)
        return Diagnosis(title, given(case), ("--repro writes a script for a bug report",))


class Hang(Handler):
    kind = Kind.HANG

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("TT-NN does not return from it", given(case), ("--op-timeout sets how long to wait",))


def given(case: Case) -> str:
    if case.operands:
        return f"it is given {listed(map(described, case.operands.values()))}"
    return f"it is asked for {listed(map(described, case.results.values()))}"


def kernel_overhang(case: Case) -> str | None:
    """Says so if the kernel of a convolution or a pool is larger than its input."""
    if case.op.name not in (CONVOLUTIONS | POOLS) - {"ttnn.conv_transpose2d"}:
        return None
    attributes = case.op.attributes
    kernel, dilation, padding = (attributes.get(name) for name in ("kernel_size", "dilation", "padding"))
    if not all(isinstance(value, tuple) and len(value) >= 2 for value in (kernel, dilation, padding)):
        return None
    kernel, dilation, padding = attributes["kernel_size"], attributes["dilation"], attributes["padding"]
    for axis, name in enumerate(("height", "width")):
        if len(padding) < 4:
            added = 2 * padding[axis]
        else:
            added = sum(padding[axis::2] if case.op.name in POOLS else padding[2 * axis : 2 * axis + 2])
        span, extent = dilation[axis] * (kernel[axis] - 1) + 1, attributes.get(f"input_{name}")
        if isinstance(extent, int) and span > extent + added:
            return f"the kernel's {name} is {span}, and the padded input's is {extent + added}"
    return None
