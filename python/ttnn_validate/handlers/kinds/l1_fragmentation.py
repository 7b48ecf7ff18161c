"""Enough L1 is free, but not in one piece."""

from __future__ import annotations

from ...device import messages
from ...device.messages import Complaint, Shortage
from ...model.failure import Kind, Pool
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis
from ..case import Case
from ..remedies.l1 import L1Handler
from ..remedies.live import LiveTensor


class L1Fragmentation(L1Handler):
    """Tells fragmentation from a full L1 by the allocator's figures, and finds the tensor that splits the free room."""

    kind = Kind.L1_FRAGMENTATION
    pattern = Complaint.L1_FULL.pattern

    def recognises(self, case: Case) -> bool:
        shortage = messages.out_of_memory(case.message)
        if shortage is None or not super().recognises(case):
            return False
        return shortage.largest_free < shortage.needed <= shortage.free

    def suspects(self, case: Case) -> list[LiveTensor]:
        """The live tensors. First come those whose going would leave a gap that is large enough."""
        tensors = super().suspects(case)
        pool = case.failure.pool(Buffer.L1)
        if pool is None:
            return tensors
        shortage = _shortage(case)
        splitting = [tensor for tensor in tensors if _gap_without(pool, tensor) >= shortage.needed]
        # Of those, one that is larger than all the free room, or else the smallest.
        splitting.sort(key=lambda tensor: (tensor.is_operand, tensor.block.size <= shortage.free, tensor.block.size))
        return splitting + [tensor for tensor in tensors if tensor not in splitting]

    def culprit(self, case: Case) -> int | None:
        suspects = self.suspects(case)
        half_of_l1 = _shortage(case).capacity // 2
        for tensor in suspects:
            if tensor.block.size > half_of_l1:
                return tensor.made_by.index
        return suspects[0].made_by.index if suspects else None

    def explain(self, case: Case) -> Diagnosis:
        shortage = _shortage(case)
        explanation = (
            f"needs {size(shortage.needed)} of L1 per core in one piece; {size(shortage.free)} is free, "
            f"but the largest gap between live buffers is {size(shortage.largest_free)}"
        )
        return self.diagnosis(case, "L1 is fragmented", explanation)


def _shortage(case: Case) -> Shortage:
    shortage = messages.out_of_memory(case.message)
    assert shortage, "a message without figures is not recognised"
    return shortage


def _gap_without(pool: Pool, tensor: LiveTensor) -> int:
    """The free room that there would be between the tensor's two neighbours."""
    address = tensor.block.address
    below = max((block.address + block.size for block in pool.blocks if block.address < address), default=pool.base)
    above = min((block.address for block in pool.blocks if block.address > address), default=pool.base + pool.capacity)
    return above - below
