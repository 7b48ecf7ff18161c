"""The tensors that were in device memory when an op failed: who made each, and until when it lives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...model.failure import Block, Pool
from ...model.program import RECORDED_CALL
from ...model.prose import Line, Prose
from ...model.schedule import DEALLOCATE, RETURN, Step
from ...model.types import Buffer, TensorType
from ...model.wording import counted, dimensions, maker, size
from ..case import Case

_LISTED_TENSORS = 4
_NOTABLE_PADDING = 0.1


@dataclass(frozen=True, slots=True)
class LiveTensor:
    """A tensor that was in device memory when the op failed."""

    block: Block
    made_by: Step
    type: TensorType
    last_use: Step
    is_operand: bool
    """The failing op reads it."""


def live_tensors(case: Case, buffer: Buffer) -> list[LiveTensor]:
    """The tensors in one kind of memory: first those that the op does not read, and among equals the largest."""
    pool = case.failure.pool(buffer)
    if pool is None:
        return []
    tensors = [_live_tensor(case, block) for block in pool.blocks if block.slots]
    return sorted(tensors, key=lambda tensor: (tensor.is_operand, -tensor.block.size, tensor.made_by.index))


def _live_tensor(case: Case, block: Block) -> LiveTensor:
    schedule = case.schedule
    # Any later slot is a view of this one.
    first_slot = min(block.slots)
    made_by = schedule.producer(first_slot)
    users = [user for slot in block.slots for user in schedule.users[slot]]
    return LiveTensor(
        block=block,
        made_by=made_by,
        type=schedule.tensor(first_slot),
        last_use=schedule.steps[max(users, default=made_by.index)],
        is_operand=any(slot in case.step.operands for slot in block.slots),
    )


def holder_notes(case: Case, tensors: Sequence[LiveTensor], pool: Pool) -> Iterator[str]:
    """Notes on who holds how much of a pool, and until when."""
    for tensor in tensors[:_LISTED_TENSORS]:
        note = Prose(maker(tensor.made_by), f" holds {_amount(tensor.block.size, pool)} ", _lifetime(case, tensor))
        if padding := padding_remark(tensor.type):
            note = Prose(note, f"; {padding}")
        yield note
    if rest := tensors[_LISTED_TENSORS:]:
        total = sum(tensor.block.size for tensor in rest)
        verb = "holds" if len(rest) == 1 else "hold"
        yield f"{counted(len(rest), 'other live tensor')} {verb} {_amount(total, pool)}"
    if cached := sum(block.size for block in pool.blocks if not block.slots):
        yield f"TT-NN's program cache holds {_amount(cached, pool)}"


def _amount(bytes_per_bank: int, pool: Pool) -> str:
    """A size in words. L1 is counted per core, and DRAM over all its banks."""
    if pool.buffer is Buffer.DRAM:
        return size(bytes_per_bank * pool.banks)
    return f"{size(bytes_per_bank)} per core"


def _lifetime(case: Case, tensor: LiveTensor) -> str:
    last = tensor.last_use
    if any(case.schedule.is_retained(slot, case.step.index) for slot in tensor.block.slots):
        return "for good, as a cached constant"
    if last.index < case.step.index:
        return "and is never deallocated, though nothing uses it any more"
    # An op is followed by up to one deallocate for each of its operands.
    freed_at_once = last.op.name == DEALLOCATE and last.index <= case.step.index + len(case.op.operands)
    if tensor.is_operand and freed_at_once:
        return "as its operand"
    is_a_script = RECORDED_CALL in case.op.attributes
    if last.op.name == RETURN:
        return "and the script still refers to it" if is_a_script else "until the function returns it"
    if last.op.name != DEALLOCATE:
        end = "the script ends" if is_a_script else "its function returns"
        return Prose(f"until {end}; it is last used ", Line(last.op.line, preposition="on"))
    return Prose("until ", Line(last.op.line))


def padding_share(type: TensorType) -> float:
    """The fraction of a tensor's bytes that only fills up its tiles."""
    if not type.size_in_bytes:
        return 0
    return 1 - type.volume * type.dtype.bytes_per_element / type.size_in_bytes


def padding_remark(type: TensorType) -> str | None:
    share = padding_share(type)
    if share < _NOTABLE_PADDING:
        return None
    thin = dimensions(type.shape[-2:])
    stored = dimensions(type.padded_shape[-2:])
    return f"{share:.0%} of it is tile padding, since {thin} is stored as {stored}"
