"""An op that runs on the device is given a tensor on the host."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.wording import maker
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..rewriter import Rewriter


class HostOperand(Handler):
    kind = Kind.HOST_OPERAND
    pattern = r"(?i)expects? device tensors|(must|need to|needs to) be on (the )?device|StorageType::DEVICE"

    def explain(self, case: Case) -> Diagnosis:
        title = "it is given a tensor that is on the host"
        position = next((position for position, type in case.operands.items() if type.on_host), None)
        position = position if case.failure.position is None else case.failure.position
        if position is None:
            return Diagnosis(title, "TT-NN finds a host tensor where the IR declares one on the device")
        origin = maker(case.schedule.producer(case.step.operands[position]))
        explanation = f"operand {position} ({case.operands[position]}), from {origin}, never passes a to_device"
        return Diagnosis(title, explanation, ("on a real run, this can end in a segfault with no message",))

    def propose(self, case: Case) -> Iterator[Proposal]:
        on_host = {position: type for position, type in case.operands.items() if type.on_host}
        edit = partial(_to_device, case=case, tiled=None)
        yield Proposal("to device", "insert a to_device before it", edit)
        if not all(type.tiled for type in on_host.values()):
            yield Proposal("tiled", "insert a to_device and a to_layout before it", partial(edit, tiled=True))


def _to_device(rewriter: Rewriter, case: Case, tiled: bool | None) -> None:
    for convert, tensors in ((rewriter.convert_operands, case.operands), (rewriter.convert_results, case.results)):
        convert(case.op, {at: interleaved_like(type, tiled=tiled) for at, type in tensors.items() if type.on_host})
