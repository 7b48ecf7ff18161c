"""Any other refusal by TT-NN."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..model.failure import Kind
from .base import Diagnosis, Handler, Proposal
from .case import Case
from .configs import CONVOLUTIONS, MATMULS, POOLS, matmul_proposals
from .crash import given
from .dtype_unsupported import writes_in_place
from .placement import through_dram


class Rejected(Handler):
    kind = Kind.OP_REJECTED
    pattern = ""

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("TT-NN refuses it", given(case))

    def propose(self, case: Case) -> Iterator[Proposal]:
        if case.op.name in MATMULS:
            yield from matmul_proposals(case)
        sharded = any(type.shard for type in (*case.operands.values(), *case.results.values()))
        if sharded and case.op.name not in CONVOLUTIONS and not writes_in_place(case):
            yield Proposal("through", "run it on interleaved DRAM, and convert back", partial(through_dram, op=case.op))


class WindowTooLarge(Handler):
    """The output's size goes below zero and wraps round, so TT-NN speaks of terabytes of memory."""

    kind = Kind.OP_REJECTED
    ops = (CONVOLUTIONS | POOLS) - {"ttnn.conv_transpose2d"}

    def recognises(self, case: Case) -> bool:
        return _overhang(case) is not None

    def explain(self, case: Case) -> Diagnosis:
        if overhang := _overhang(case):
            return Diagnosis("its kernel is larger than its input", overhang)
        return Rejected().explain(case)

    def propose(self, case: Case) -> Iterator[Proposal]:
        yield from () if _overhang(case) else Rejected().propose(case)


def _overhang(case: Case) -> str | None:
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
