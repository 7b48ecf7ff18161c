"""An op's scratch buffers, which grow up from the bottom of L1, run into tensors, which are placed from the top."""

from __future__ import annotations

from ...device import messages
from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis
from ..case import Case
from ..remedies.l1 import L1Handler
from ..remedies.phrases import NO_FIGURES

_WITHOUT_FIGURES = "its scratch buffers need more of L1 than is free below the lowest tensor"


class BufferClash(L1Handler):
    """Says how much scratch the op needs, and which tensor is in its way."""

    kind = Kind.CB_CLASH
    pattern = Complaint.SCRATCH_CLASHES.pattern

    def deficit(self, case: Case) -> int | None:
        clash = messages.clash(case.message)
        return clash.scratch_end - clash.lowest_tensor if clash else None

    def culprit(self, case: Case) -> int | None:
        culprit = super().culprit(case)
        clash = messages.clash(case.message)
        if culprit is not None or clash is None:
            return culprit
        # A small tensor is in the way too, if it was placed low, beneath others that have since gone.
        for tensor in self.suspects(case):
            if tensor.block.address < clash.scratch_end:
                return tensor.made_by.index
        return None

    def explain(self, case: Case) -> Diagnosis:
        obstacle = "its own tensors in L1" if self.culprit(case) is None else "a live L1 tensor"
        title = f"its buffers collide with {obstacle}"
        clash = messages.clash(case.message)
        pool = case.failure.pool(Buffer.L1)
        if clash is None and messages.over_budget(case.message) is None:
            return self.diagnosis(case, title, _WITHOUT_FIGURES, more_notes=[NO_FIGURES])
        if clash is None or pool is None:
            return self.diagnosis(case, title, _WITHOUT_FIGURES)
        needed = size(clash.scratch_end - pool.base)
        free = size(clash.lowest_tensor - pool.base)
        explanation = f"needs {needed} of scratch per core; {free} is free below the lowest L1 tensor"
        notes = []
        lowest_before = min((block.address for block in pool.blocks), default=pool.base + pool.capacity)
        if clash.lowest_tensor < lowest_before:
            notes.append(f"its own result and intermediates take {size(lowest_before - clash.lowest_tensor)} per core")
        return self.diagnosis(case, title, explanation, more_notes=notes)
