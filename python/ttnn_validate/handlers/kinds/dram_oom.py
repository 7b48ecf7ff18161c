"""DRAM is full, or one tensor is larger than all of it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...device.boards import BOARDS
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.program import Op
from ...model.schedule import ARGUMENT, DEALLOCATE
from ...model.types import Buffer
from ...model.wording import counted, listed, size
from ..base import Diagnosis, Handler, Proposal
from ..case import Case, tensors_among
from ..remedies.l1 import Shortage
from ..remedies.live import LiveTensor, holder_notes, live_tensors, padding_remark, padding_share
from ..rewriter import Rewriter

_GIB = 1 << 30
_MOSTLY_PADDING = 0.5
_ROW_MAJOR_TOO = frozenset(
    f"ttnn.{name}" for name in ("concat", "pad", "permute", "repeat", "reshape", "slice_static", "transpose")
)


class DramOutOfMemory(Handler):
    kind = Kind.DRAM_OOM
    pattern = r"B DRAM buffer across"

    def explain(self, case: Case) -> Diagnosis:
        shortage, pool = Shortage.of(case), case.failure.pool(Buffer.DRAM)
        banks = case.number(r"across (\d+) banks") or 1
        needed, free, capacity = (size(n * banks) for n in (shortage.needed, shortage.free, shortage.capacity))
        explanation = f"needs {needed} of DRAM; {free} of {capacity} is free"
        if shortage.needed <= shortage.free:
            explanation += f", and the largest gap is {size(shortage.largest_free * banks)}"
        remarks = ((type, padding_remark(type)) for type in case.results.values())
        notes = [f"its result is {type}; {remark}" for type, remark in remarks if remark]
        crowded = shortage.needed <= shortage.capacity
        tensors = sorted(live_tensors(case, Buffer.DRAM), key=lambda tensor: -tensor.block.size) if crowded else []
        notes += holder_notes(case, tensors, pool) if pool and crowded else ()
        wanted = (shortage.needed + shortage.allocated) * banks
        if case.op.name == ARGUMENT:
            count, wanted = _arguments(case)
            notes.insert(0, f"the {counted(count, 'DRAM argument')} of @{case.step.function} add up to {size(wanted)}")
        if shortage.needed <= shortage.free and case.op.name != ARGUMENT:
            notes.append("DRAM is fragmented: enough is free, but live tensors split it")
        notes.append(_larger_boards(wanted, shortage.capacity * banks))
        deficit = shortage.needed - shortage.largest_free
        blamed = tensors and tensors[0].block.size >= max(deficit, shortage.needed) and case.op.name != ARGUMENT
        culprit = tensors[0].made_by.index if blamed else None
        return Diagnosis("DRAM runs out", explanation, tuple(notes), culprit, self.kind if crowded else None)

    def propose(self, case: Case) -> Iterator[Proposal]:
        if case.op.name in _ROW_MAJOR_TOO and padding_share(case.results[0]) >= _MOSTLY_PADDING:
            summary = "keep its result row-major, which needs no padding"
            yield Proposal("row-major", summary, partial(_run_row_major, op=case.op))
        dead = [
            tensor
            for tensor in live_tensors(case, Buffer.DRAM)
            if tensor.last_use.index < case.step.index
            and tensor.made_by.op.name != ARGUMENT
            and tensor.made_by.function == tensor.last_use.function
            and case.schedule.retained.keys().isdisjoint(tensor.block.slots)
        ]
        if dead:
            summary = f"deallocate {counted(len(dead), 'tensor')} that nothing uses any more"
            yield Proposal("free", summary, partial(_free, case=case, tensors=dead), subject=self.kind)


def _arguments(case: Case) -> tuple[int, int]:
    entry = next(entry for entry in case.schedule.entries if case.step.index in entry.steps)
    types = tensors_among(tuple(case.schedule.producer(slot).op.results[0] for slot in entry.inputs)).values()
    sizes = [type.size_in_bytes for type in types if type.buffer is Buffer.DRAM]
    return len(sizes), sum(sizes)


def _larger_boards(wanted: int, capacity: int) -> str:
    """Advice on other boards. `capacity` is the DRAM of the chip on which the op has just failed."""
    # A chip's capacity is a little under its nominal size, so whole GiB tell which chips really have more.
    least = max(wanted, math.ceil(capacity / _GIB) * _GIB)
    boards = [board for board in BOARDS.values() if board.chips == 1 and board.dram_bytes > least]
    if not boards:
        lack = f"no single chip holds {size(wanted)}" if wanted > capacity else "no known chip has more DRAM"
        return f"{lack}: split the model over a mesh, or use narrower formats"
    names = listed(f"{board.name} ({board.dram_bytes // _GIB} GiB)" for board in boards)
    return f"by size alone, the {size(wanted)} needed up to here fits on {names}; that was not run (--board tries it)"


def _run_row_major(rewriter: Rewriter, op: Op) -> None:
    """Stay row-major from op to op, for as long as tiles would be mostly padding."""
    op = rewriter.current(op)
    operands = tensors_among(op.operands)
    rewriter.convert_operands(op, {at: interleaved_like(type, tiled=False) for at, type in operands.items()})
    result = op.results[0]
    row_major = interleaved_like(result.tensor, tiled=False)
    users = [user for user in rewriter.users(result) if user.name != DEALLOCATE]
    if padding_share(result.tensor) < _MOSTLY_PADDING or any(user.name not in _ROW_MAJOR_TOO for user in users):
        rewriter.convert_results(op, {0: row_major})
        return
    rewriter.retype_result(op, 0, row_major)
    for user in users:
        _run_row_major(rewriter, user)


def _free(rewriter: Rewriter, case: Case, tensors: list[LiveTensor]) -> None:
    for tensor in tensors:
        last = tensor.last_use.op
        for slot in tensor.block.slots:
            rewriter.after(last).append(rewriter.deallocation(case.schedule.value(slot), last.location))
