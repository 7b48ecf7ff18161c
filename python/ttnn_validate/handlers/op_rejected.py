"""Any other refusal by TT-NN."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

from ..model.failure import Kind
from .base import Diagnosis, Handler, Proposal
from .case import Case
from .configs import CONVOLUTIONS, MATMULS, POOLS, matmul_proposals
from .crash import given, kernel_overhang
from .dtype_unsupported import writes_in_place
from .l1 import L1Handler
from .layout_unsupported import UnsupportedLayout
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
        if not all(type.tiled or type.on_host for type in case.operands.values()):
            # Many ops take rows for tiles, and then complain of the sizes.
            yield from islice(UnsupportedLayout().propose(case), 1)


class StarvedOfL1(L1Handler):
    """Some ops size their blocks by the L1 that is free, and then complain of the block."""

    kind = Kind.OP_REJECTED
    pattern = r"single_block_size"

    def deficit(self, case: Case) -> int:
        return 1

    def explain(self, case: Case) -> Diagnosis:
        explanation = "it sizes its blocks by the L1 that is free, and too little is"
        return Diagnosis("TT-NN refuses it", explanation, self.notes(case), self.culprit(case), self.root_cause(case))


class WindowTooLarge(Handler):
    """The output's size goes below zero and wraps round, so TT-NN speaks of terabytes of memory."""

    kind = Kind.OP_REJECTED
    ops = CONVOLUTIONS | POOLS

    def recognises(self, case: Case) -> bool:
        return kernel_overhang(case) is not None

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("its kernel is larger than its input", kernel_overhang(case) or "")
