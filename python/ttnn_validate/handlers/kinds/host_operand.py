"""An op that runs on the device is given a tensor on the host."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...device.messages import Complaint
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.prose import Prose
from ...model.types import TensorType
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.combining import convert_around
from ..remedies.phrases import operand_maker
from ..rewriter import Rewriter

_TITLE = "it is given a tensor that is on the host"


class HostOperand(Handler):
    """Names the operand, and proposes to move it to the device."""

    kind = Kind.HOST_OPERAND
    pattern = Complaint.NOT_ON_DEVICE.pattern

    def explain(self, case: Case) -> Diagnosis:
        position = case.failure.position
        if position is None:
            position = next((position for position, type in case.operands.items() if type.on_host), None)
        if position is None:
            return Diagnosis(_TITLE, "TT-NN finds a host tensor where the IR declares one on the device")
        operand = f"operand {position} ({case.operands[position]})"
        explanation = Prose(f"{operand}, from ", operand_maker(case, position), ", never passes a to_device")
        return Diagnosis(_TITLE, explanation, ("on a real run, this can end in a segfault with no message",))

    def propose(self, case: Case) -> Iterator[Proposal]:
        yield Proposal("to device", "insert a to_device before it", partial(_to_device, case=case, tiled=None))
        if any(type.on_host and not type.tiled for type in case.operands.values()):
            edit = partial(_to_device, case=case, tiled=True)
            yield Proposal("tiled", "insert a to_device and a to_layout before it", edit)


def _to_device(rewriter: Rewriter, case: Case, tiled: bool | None) -> None:
    def on_device(type: TensorType) -> TensorType | None:
        return interleaved_like(type, tiled=tiled) if type.on_host else None

    convert_around(rewriter, case, on_device)
