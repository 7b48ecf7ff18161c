"""An L1 buffer is larger than what is free."""

from __future__ import annotations

from ...model.failure import Kind
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis
from ..case import Case
from ..remedies.l1 import L1Handler, Shortage
from ..remedies.live import padding_remark


class L1OutOfMemory(L1Handler):
    kind = Kind.L1_OOM
    pattern = r"Out of Memory.* B L1 buffer across"

    def deficit(self, case: Case) -> int:
        shortage = Shortage.of(case)
        return shortage.needed - shortage.free

    def explain(self, case: Case) -> Diagnosis:
        shortage, pool, notes = Shortage.of(case), case.failure.pool(Buffer.L1), self.notes(case)
        figures = f"needs {size(shortage.needed)} of L1 per core; {size(shortage.free)} of {size(shortage.capacity)}"
        if pool and shortage.allocated > pool.allocated:
            notes += (f"its own intermediates already hold {size(shortage.allocated - pool.allocated)} per core",)
        for type in case.results.values():
            if type.buffer is Buffer.L1 and (padding := padding_remark(type)):
                notes += (f"its result is {type}; {padding}",)
        return Diagnosis("L1 runs out", f"{figures} is free", notes, self.culprit(case), self.root_cause(case))
