"""Remedies that change where a tensor is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ...ir.type_builder import interleaved_like
from ...model.program import Op, Value
from ...model.schedule import ARGUMENT, DEALLOCATE
from ...model.types import Buffer, TensorType
from ...model.wording import counted, maker
from ..base import Proposal
from ..case import Case, tensors_among
from ..rewriter import Inapplicable, Rewriter
from .live import LiveTensor

_SINGLY = 2
_INDIFFERENT = frozenset({DEALLOCATE, "ttnn.to_memory_config", "ttnn.from_device"})
"""These take a tensor wherever it is."""
# A trial would not show that these mind: a convolution's weights are prepared for the memory config of its input,
# and tt-mlir's verifier does not let to_layout move a tensor.
_BOUND_TO_ITS_PLACE = ("ttnn.conv", "ttnn.to_layout", "ttnn.capture_or_execute_trace", "ttcore.", "func.")


def outside_dram(tensors: dict[int, TensorType]) -> dict[int, TensorType]:
    """For each of these that is in L1 or sharded, its type in interleaved DRAM."""
    moved = {position: type for position, type in tensors.items() if type.shard or type.buffer is Buffer.L1}
    return {position: interleaved_like(type) for position, type in moved.items()}


def keep_in_dram(rewriter: Rewriter, op: Op, copies: bool = False) -> None:
    """The op writes to DRAM. Users that must, and with `copies` all, get a copy in the old place while they run."""
    op = rewriter.current(op)
    if op.name == "ttnn.to_layout":
        rewriter.convert_operands(op, outside_dram(tensors_among(op.operands)))
    for position, type in outside_dram(tensors_among(op.results)).items():
        value = op.results[position]
        users = rewriter.users(value)
        rewriter.retype_result(op, position, type)
        for user in users:
            if user.name.startswith(_BOUND_TO_ITS_PLACE) or (copies and user.name not in _INDIFFERENT):
                rewriter.convert_operands(user, dict.fromkeys(_positions(user, value), value.tensor))


def keeping_proposals(strategy: str, summary: str, op: Op) -> Iterator[Proposal]:
    """An op that is tuned for a sharded operand will want it back."""
    sharded = any(type.shard for type in tensors_among(op.results).values())
    for copies in (True, False) if sharded else (False,):
        yield Proposal(f"{strategy} {copies}", summary, partial(keep_in_dram, op=op, copies=copies), subject=op)


def through_dram(rewriter: Rewriter, op: Op) -> None:
    """The op reads and writes interleaved DRAM, and its neighbours notice nothing."""
    op = rewriter.current(op)
    rewriter.convert_operands(op, outside_dram(tensors_among(op.operands)))
    rewriter.convert_results(op, outside_dram(tensors_among(op.results)))


def eviction_proposals(case: Case, tensors: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Take live tensors out of L1: one at a time, then all together."""
    bystanders = [tensor for tensor in tensors if not tensor.is_operand]
    for rank, tensor in enumerate(bystanders[:_SINGLY]):
        made_by, name = tensor.made_by, maker(tensor.made_by)
        spill = partial(_spill_all, case=case, tensors=[tensor])
        if tensor.last_use.index < case.step.index:
            yield Proposal(
                f"free {rank}", f"deallocate the result of {name} after its last use", spill, subject=made_by.op
            )
            continue
        if made_by.op.name != ARGUMENT and len(tensor.block.slots) == 1:
            yield from keeping_proposals(f"keep {rank}", f"keep the result of {name} in DRAM", made_by.op)
        what = name if made_by.op.name == ARGUMENT else f"the result of {name}"
        yield Proposal(f"spill {rank}", f"move {what} to DRAM until it is next used", spill, subject=made_by.op)
    if len(bystanders) > 1:
        summary = f"move the {counted(len(bystanders), 'live L1 tensor')} to DRAM until they are next used"
        spill = partial(_spill_all, case=case, tensors=bystanders)
        yield Proposal("spill all", summary, spill, subject=bystanders[0].made_by.op)


def own_tensor_proposals(case: Case, tensors: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Take the failing op's own result, and then its operands, out of L1."""
    if outside_dram(case.results):
        yield from keeping_proposals("result to dram", "keep its result in DRAM", case.op)
    if any(tensor.is_operand for tensor in tensors):
        yield Proposal("all to dram", "run it from DRAM to DRAM", partial(run_in_dram, case=case, tensors=tensors))


def run_in_dram(rewriter: Rewriter, case: Case, tensors: Sequence[LiveTensor]) -> None:
    """Empty L1 as far as can be, and have the op read and write DRAM."""
    _spill_all(rewriter, case, tensors)
    op = rewriter.current(case.op)
    rewriter.convert_operands(op, outside_dram(tensors_among(op.operands)))
    keep_in_dram(rewriter, op, copies=any(type.shard for type in case.results.values()))


def _spill_all(rewriter: Rewriter, case: Case, tensors: Sequence[LiveTensor]) -> None:
    for slot in (slot for tensor in tensors for slot in tensor.block.slots):
        if _is_movable(case, slot):
            _spill(rewriter, case, slot)


def _is_movable(case: Case, slot: int) -> bool:
    """A cached constant cannot be freed, nor an argument that the function leaves to its caller."""
    schedule = case.schedule
    freed = any(schedule.steps[user].op.name == DEALLOCATE for user in schedule.users[slot])
    return slot not in schedule.retained and (freed or schedule.producer(slot).op.name != ARGUMENT)


def _spill(rewriter: Rewriter, case: Case, slot: int) -> None:
    """Copy a value to DRAM after its last use before the failing op, and back before its first use after it."""
    schedule, made_by = case.schedule, case.schedule.producer(slot)
    value = schedule.value(slot)
    steps = [schedule.steps[index] for index in schedule.users[slot] if index < case.step.index]
    last = [made_by, *(step for step in steps if step.function == made_by.function)][-1].op
    later = [user for user in rewriter.users(value) if user.id > last.id]
    if last.id < 0 and made_by.function != case.step.function:
        raise Inapplicable("the argument belongs to another function")
    ops, near = (rewriter.before(case.op), case.op) if last.id < 0 else (rewriter.after(last), last)
    copy = home = rewriter.convert(value, interleaved_like(value.tensor), ops, near) if later else value
    ops.append(rewriter.deallocation(value, near.location))
    for user in later:
        if home == copy and user.name not in _INDIFFERENT and user.id != case.op.id:
            home = rewriter.convert(copy, value.tensor, rewriter.before(user), user)
            rewriter.before(user).append(rewriter.deallocation(copy, user.location))
        for position in _positions(user, value):
            rewriter.set_operand(user, position, home)


def _positions(op: Op, value: Value) -> list[int]:
    return [position for position, operand in enumerate(op.operands) if operand.id == value.id]
