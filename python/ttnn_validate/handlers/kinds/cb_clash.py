"""An op's scratch buffers, which grow up from the bottom of L1, run into tensors, which are placed from the top."""

from __future__ import annotations

from ...model.failure import Kind
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis
from ..case import Case
from ..remedies.l1 import L1Handler

_LOWEST_TENSOR = r"L1 buffer allocated at (\d+)"
_SCRATCH_END = r"region ends at (\d+)"


class BufferClash(L1Handler):
    kind = Kind.CB_CLASH
    pattern = r"clash with L1 buffers|streaming (circular|dataflow) buffers require"

    def deficit(self, case: Case) -> int:
        return (case.number(_SCRATCH_END) or 0) - (case.number(_LOWEST_TENSOR) or 0)

    def culprit(self, case: Case) -> int | None:
        # A small tensor is in the way too, if it was placed low, beneath others that have since gone.
        end, culprit = case.number(_SCRATCH_END) or 0, super().culprit(case)
        in_the_way = (tensor.made_by.index for tensor in self.suspects(case) if tensor.block.address < end)
        return next(in_the_way, None) if culprit is None else culprit

    def explain(self, case: Case) -> Diagnosis:
        lowest, end, pool = case.number(_LOWEST_TENSOR), case.number(_SCRATCH_END), case.failure.pool(Buffer.L1)
        culprit, notes = self.culprit(case), self.notes(case)
        title = f"its buffers collide with {'its own tensors in L1' if culprit is None else 'a live L1 tensor'}"
        explanation = "its scratch buffers need more of L1 than is free below the lowest tensor"
        if pool and lowest and end:
            needed, free = size(end - pool.base), size(lowest - pool.base)
            explanation = f"needs {needed} of scratch per core; {free} is free below the lowest L1 tensor"
            lowest_before = min((block.address for block in pool.blocks), default=pool.base + pool.capacity)
            if lowest < lowest_before:
                notes += (f"its own result and intermediates take {size(lowest_before - lowest)} per core",)
        return Diagnosis(title, explanation, notes, culprit, self.root_cause(case))
