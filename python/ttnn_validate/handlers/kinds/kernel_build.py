"""One of the op's kernels does not compile. Only a real compiler shows that."""

from __future__ import annotations

from ...device.messages import Complaint, compiler_error
from ...model.failure import Kind
from ..base import Diagnosis, Handler
from ..case import Case
from ..remedies.phrases import given


class KernelBuild(Handler):
    """Picks the compiler's first error out of its log."""

    kind = Kind.KERNEL_BUILD
    pattern = Complaint.KERNEL_BUILD.pattern

    def explain(self, case: Case) -> Diagnosis:
        notes = []
        if error := compiler_error(case.message):
            notes.append(f"the compiler's first error is at {error}")
        if case.op.name != "ttnn.generic":
            notes.append("TT-NN took the op and then could not build it; --repro writes a script for a bug report")
        return Diagnosis("its kernel does not compile", given(case), tuple(notes))
