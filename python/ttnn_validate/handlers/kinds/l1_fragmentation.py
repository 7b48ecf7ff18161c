"""Enough L1 is free, but not in one piece."""

from __future__ import annotations

from ...model.failure import Kind, Pool
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis
from ..case import Case
from ..remedies.l1 import L1Handler, Shortage
from ..remedies.live import LiveTensor
from .l1_oom import L1OutOfMemory


class L1Fragmentation(L1Handler):
    kind = Kind.L1_FRAGMENTATION
    pattern = L1OutOfMemory.pattern

    def recognises(self, case: Case) -> bool:
        shortage = Shortage.of(case)
        return super().recognises(case) and shortage.largest_free < shortage.needed <= shortage.free

    def suspects(self, case: Case) -> list[LiveTensor]:
        """First those whose going would leave a gap that is large enough: one that crowds L1, or else the smallest."""
        tensors, pool, shortage = super().suspects(case), case.failure.pool(Buffer.L1), Shortage.of(case)
        splitting = [tensor for tensor in tensors if pool and _gap_without(pool, tensor) >= shortage.needed]
        splitting.sort(key=lambda tensor: (tensor.is_operand, tensor.block.size <= shortage.free, tensor.block.size))
        return splitting + [tensor for tensor in tensors if tensor not in splitting]

    def culprit(self, case: Case) -> int | None:
        suspects = self.suspects(case)
        crowding = (tensor for tensor in suspects if tensor.block.size > Shortage.of(case).capacity // 2)
        return next((tensor.made_by.index for tensor in (*crowding, *suspects)), None)

    def explain(self, case: Case) -> Diagnosis:
        shortage = Shortage.of(case)
        explanation = (
            f"needs {size(shortage.needed)} of L1 per core in one piece; {size(shortage.free)} is free, "
            f"but the largest gap between live buffers is {size(shortage.largest_free)}"
        )
        return Diagnosis("L1 is fragmented", explanation, self.notes(case), self.culprit(case), self.root_cause(case))


def _gap_without(pool: Pool, tensor: LiveTensor) -> int:
    address = tensor.block.address
    below = max((block.address + block.size for block in pool.blocks if block.address < address), default=pool.base)
    above = min((block.address for block in pool.blocks if block.address > address), default=pool.base + pool.capacity)
    return above - below
