"""DRAM is full, or one tensor is larger than all of it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...device import messages
from ...device.boards import BOARDS
from ...device.messages import Complaint, Shortage
from ...dialect.traits import traits_of
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.program import Op
from ...model.schedule import ARGUMENT, DEALLOCATE
from ...model.types import Buffer, TensorType
from ...model.wording import counted, listed, size
from ..base import Diagnosis, Handler, Proposal
from ..case import Case, tensors_among
from ..remedies.live import LiveTensor, holder_notes, live_tensors, padding_remark, padding_share
from ..remedies.phrases import NO_FIGURES
from ..rewriter import Rewriter

_TITLE = "DRAM runs out"
_GIB = 1 << 30
_MOSTLY_PADDING = 0.5


class DramOutOfMemory(Handler):
    """Says what fills DRAM and which boards have more. It proposes to drop padding, and to free dead tensors."""

    kind = Kind.DRAM_OOM
    pattern = Complaint.DRAM_FULL.pattern

    def explain(self, case: Case) -> Diagnosis:
        shortage = messages.out_of_memory(case.message)
        if shortage is None:
            return Diagnosis(_TITLE, NO_FIGURES)
        if shortage.needed > shortage.capacity:
            # It would not fit even alone, so nothing else in DRAM matters.
            return Diagnosis(_TITLE, _figures(shortage), _notes(case, shortage, holders=[]))
        tensors = sorted(live_tensors(case, Buffer.DRAM), key=lambda tensor: -tensor.block.size)
        pool = case.failure.pool(Buffer.DRAM)
        holders = list(holder_notes(case, tensors, pool)) if pool else []
        culprit = None
        if tensors and tensors[0].block.size >= shortage.needed and case.op.name != ARGUMENT:
            culprit = tensors[0].made_by.index
        notes = _notes(case, shortage, holders)
        return Diagnosis(_TITLE, _figures(shortage), notes, culprit=culprit, root_cause=self.kind)

    def propose(self, case: Case) -> Iterator[Proposal]:
        if _takes_row_major(case.op) and padding_share(case.results[0]) >= _MOSTLY_PADDING:
            summary = "keep its result row-major, which needs no padding"
            yield Proposal("row-major", summary, partial(_run_row_major, op=case.op))
        dead = [tensor for tensor in live_tensors(case, Buffer.DRAM) if _can_be_freed(case, tensor)]
        if dead:
            summary = f"deallocate {counted(len(dead), 'tensor')} that nothing uses any more"
            yield Proposal("free", summary, partial(_free, case=case, tensors=dead), subject=self.kind)


def _figures(shortage: Shortage) -> str:
    def in_all_banks(per_bank: int) -> str:
        return size(per_bank * shortage.banks)

    figures = f"needs {in_all_banks(shortage.needed)} of DRAM; "
    figures += f"{in_all_banks(shortage.free)} of {in_all_banks(shortage.capacity)} is free"
    if shortage.needed <= shortage.free:
        figures += f", and the largest gap is {in_all_banks(shortage.largest_free)}"
    return figures


def _notes(case: Case, shortage: Shortage, holders: list[str]) -> tuple[str, ...]:
    notes = []
    if case.op.name == ARGUMENT:
        sizes = _argument_sizes(case)
        wanted = sum(sizes)
        notes.append(f"the {counted(len(sizes), 'DRAM argument')} of @{case.step.function} add up to {size(wanted)}")
    else:
        wanted = (shortage.needed + shortage.allocated) * shortage.banks
    for type in case.results.values():
        if padding := padding_remark(type):
            notes.append(f"its result is {type}; {padding}")
    notes += holders
    if shortage.needed <= shortage.free and case.op.name != ARGUMENT:
        notes.append("DRAM is fragmented: enough is free, but live tensors split it")
    notes.append(_larger_boards(wanted, shortage.capacity * shortage.banks))
    return tuple(notes)


def _argument_sizes(case: Case) -> list[int]:
    """The bytes of each argument that the running entry function has in DRAM."""
    schedule = case.schedule
    entry = schedule.entry_of(case.step.index)
    arguments = tuple(schedule.producer(slot).op.results[0] for slot in entry.inputs)
    return [type.size_in_bytes for type in tensors_among(arguments).values() if type.buffer is Buffer.DRAM]


def _larger_boards(wanted: int, capacity: int) -> str:
    """Advice on other boards. `capacity` is the DRAM of the chip on which the op has just failed."""
    # A chip's capacity is a little under its nominal size, so whole GiB tell which chips really have more.
    nominal = math.ceil(capacity / _GIB) * _GIB
    boards = [board for board in BOARDS.values() if board.chips == 1 and board.dram_bytes > max(wanted, nominal)]
    if not boards:
        lack = f"no single chip holds {size(wanted)}" if wanted > capacity else "no known chip has more DRAM"
        return f"{lack}: split the model over a mesh, or use narrower formats"
    names = listed(f"{board.name} ({board.dram_bytes // _GIB} GiB)" for board in boards)
    return f"by size alone, the {size(wanted)} needed up to here fits on {names}; that was not run (--board tries it)"


def _takes_row_major(op: Op) -> bool:
    return traits_of(op.name).takes_row_major


def _run_row_major(rewriter: Rewriter, op: Op) -> None:
    """Stay row-major from op to op, for as long as tiles would be mostly padding."""
    op = rewriter.current(op)
    operands = {position: interleaved_like(type, tiled=False) for position, type in tensors_among(op.operands).items()}
    rewriter.convert_operands(op, operands)
    result = op.results[0]
    row_major = interleaved_like(result.tensor, tiled=False)
    users = [user for user in rewriter.users(result) if user.name != DEALLOCATE]
    can_stay = all(_takes_row_major(user) or _untilizes_to(user, row_major) for user in users)
    if padding_share(result.tensor) < _MOSTLY_PADDING or not can_stay:
        rewriter.convert_results(op, {0: row_major})
        return
    rewriter.retype_result(op, 0, row_major)
    for user in users:
        if _takes_row_major(user):
            _run_row_major(rewriter, user)


def _untilizes_to(op: Op, type: TensorType) -> bool:
    """Whether the op only converts to this type, and so has nothing to do if it is given that."""
    return op.name == "ttnn.to_layout" and op.results[0].tensor.layout == type.layout


def _can_be_freed(case: Case, tensor: LiveTensor) -> bool:
    return (
        tensor.last_use.index < case.step.index
        and tensor.made_by.op.name != ARGUMENT
        and tensor.made_by.function == tensor.last_use.function
        and not any(slot in case.schedule.retained for slot in tensor.block.slots)
    )


def _free(rewriter: Rewriter, case: Case, tensors: list[LiveTensor]) -> None:
    for tensor in tensors:
        last = tensor.last_use.op
        for slot in tensor.block.slots:
            rewriter.after(last).append(rewriter.deallocation(case.schedule.value(slot), last.location))
