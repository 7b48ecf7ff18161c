"""An L1 buffer is larger than what is free."""

from __future__ import annotations

from ...device import messages
from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis
from ..case import Case
from ..remedies.l1 import L1Handler
from ..remedies.live import padding_remark
from ..remedies.phrases import NO_FIGURES

_TITLE = "L1 runs out"


class L1OutOfMemory(L1Handler):
    """Says how much L1 the op needs, and who holds the rest."""

    kind = Kind.L1_OOM
    pattern = Complaint.L1_FULL.pattern

    def deficit(self, case: Case) -> int | None:
        shortage = messages.out_of_memory(case.message)
        return shortage.needed - shortage.free if shortage else None

    def explain(self, case: Case) -> Diagnosis:
        shortage = messages.out_of_memory(case.message)
        if shortage is None:
            return Diagnosis(_TITLE, NO_FIGURES, self.notes(case))
        free = f"{size(shortage.free)} of {size(shortage.capacity)} is free"
        explanation = f"needs {size(shortage.needed)} of L1 per core; {free}"
        notes = []
        pool = case.failure.pool(Buffer.L1)
        if pool and shortage.allocated > pool.allocated:
            notes.append(f"its own intermediates already hold {size(shortage.allocated - pool.allocated)} per core")
        for type in case.results.values():
            padding = padding_remark(type)
            if padding and type.buffer is Buffer.L1:
                notes.append(f"its result is {type}; {padding}")
        return self.diagnosis(case, _TITLE, explanation, more_notes=notes)
