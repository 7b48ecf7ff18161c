"""An op's scratch buffers would not fit even in an empty L1."""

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

_TITLE = "its scratch buffers do not fit in a core's L1"
_ITS_OWN_DOING = "this depends on the op's shapes and configuration, not on other ops"


class BufferOverflow(L1Handler):
    """Says how much scratch the op needs. No other op is to blame."""

    kind = Kind.CB_OVERFLOW
    pattern = Complaint.SCRATCH_TOO_LARGE.pattern

    def culprit(self, case: Case) -> int | None:
        return None

    def explain(self, case: Case) -> Diagnosis:
        pool = case.failure.pool(Buffer.L1)
        if overflow := messages.overflow(case.message):
            base = pool.base if pool else 0
            needed = size(overflow.scratch_end - base)
            explanation = f"needs {needed} of scratch per core; an empty core has {size(overflow.l1_end - base)}"
            return Diagnosis(_TITLE, explanation, (_ITS_OWN_DOING,))
        if slicing := messages.no_slicing(case.message):
            explanation = f"even its thinnest slice needs more than the {size(slicing.available)} that a core has free"
            return Diagnosis(_TITLE, explanation, self.notes(case))
        over = messages.over_budget(case.message)
        if over and over.for_one_row:
            explanation = f"needs {size(over.needed)} per core for a single row; an empty core has {size(over.budget)}"
            return Diagnosis(_TITLE, explanation, (_ITS_OWN_DOING,))
        explanation = "it needs more scratch per core than a core has"
        if pool:
            explanation += f" ({size(pool.capacity)})"
        notes = (_ITS_OWN_DOING,) if over else (_ITS_OWN_DOING, NO_FIGURES)
        return Diagnosis(_TITLE, explanation, notes)
