"""The tensors that were in device memory when an op failed: who made each, and until when it lives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...model.failure import Block, Pool
from ...model.schedule import DEALLOCATE, RETURN, Step
from ...model.types import Buffer, TensorType
from ...model.wording import counted, maker, size
from ..case import Case

_LISTED = 4


@dataclass(frozen=True, slots=True)
class LiveTensor:
    block: Block
    made_by: Step
    type: TensorType
    last_use: Step
    is_operand: bool
    """The failing op reads it."""


def live_tensors(case: Case, buffer: Buffer) -> list[LiveTensor]:
    """Largest first, and those that the op does not read before those that it does."""
    pool, schedule, tensors = case.failure.pool(buffer), case.schedule, []
    for block in pool.blocks if pool else ():
        if block.slots:
            made_by = schedule.producer(min(block.slots))
            last = max((user for slot in block.slots for user in schedule.users[slot]), default=made_by.index)
            read = not set(block.slots).isdisjoint(case.step.operands)
            tensors.append(LiveTensor(block, made_by, schedule.tensor(min(block.slots)), schedule.steps[last], read))
    return sorted(tensors, key=lambda tensor: (tensor.is_operand, -tensor.block.size, tensor.made_by.index))


def holder_notes(case: Case, tensors: Sequence[LiveTensor], pool: Pool) -> Iterator[str]:
    """L1 is counted per core, and DRAM over all its banks."""
    scale, unit = (pool.banks, "") if pool.buffer is Buffer.DRAM else (1, " per core")
    for tensor in tensors[:_LISTED]:
        held = f"{maker(tensor.made_by)} holds {size(tensor.block.size * scale)}{unit} {_lifetime(case, tensor)}"
        yield held + (f"; {padding}" if (padding := padding_remark(tensor.type)) else "")
    if rest := tensors[_LISTED:]:
        total = size(sum(tensor.block.size for tensor in rest) * scale)
        yield f"{counted(len(rest), 'other live tensor')} {'holds' if len(rest) == 1 else 'hold'} {total}{unit}"
    if cached := sum(block.size for block in pool.blocks if not block.slots):
        yield f"TT-NN's program cache holds {size(cached * scale)}{unit}"


def _lifetime(case: Case, tensor: LiveTensor) -> str:
    last = tensor.last_use
    if any(case.schedule.is_retained(slot, case.step.index) for slot in tensor.block.slots):
        return "for good, as a cached constant"
    if last.index < case.step.index:
        return "and is never deallocated, though nothing uses it any more"
    if tensor.is_operand and last.index <= case.step.index + len(case.op.operands) and last.op.name == DEALLOCATE:
        return "as its operand"
    return "until the function returns it" if last.op.name == RETURN else f"until line {last.op.line}"


def padding_share(type: TensorType) -> float:
    return 1 - type.volume * type.dtype.bytes_per_element / type.size_in_bytes if type.size_in_bytes else 0


def padding_remark(type: TensorType) -> str | None:
    if padding_share(type) < 0.1:
        return None
    stored = "x".join(map(str, type.padded_shape[-2:]))
    thin = "x".join(map(str, type.shape[-2:]))
    return f"{padding_share(type):.0%} of it is tile padding, since {thin} is stored as {stored}"
