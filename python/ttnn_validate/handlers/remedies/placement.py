"""Remedies that change where a tensor is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ...dialect.traits import traits_of
from ...ir.type_builder import interleaved_like
from ...model.program import Op
from ...model.prose import Prose
from ...model.schedule import ARGUMENT, DEALLOCATE
from ...model.types import Buffer, TensorType
from ...model.wording import counted, maker
from ..base import Proposal
from ..case import Case, tensors_among
from ..op_parts import positions_of
from ..rewriter import Inapplicable, Rewriter
from .live import LiveTensor

_EVICTED_ONE_BY_ONE = 2
_DIALECTS_OF_CALLS = ("ttcore.", "func.")


def outside_dram(tensors: dict[int, TensorType]) -> dict[int, TensorType]:
    """For each of these that is in L1 or sharded, its type in interleaved DRAM."""
    moved = {position: type for position, type in tensors.items() if type.shard or type.buffer is Buffer.L1}
    return {position: interleaved_like(type) for position, type in moved.items()}


def keep_in_dram(rewriter: Rewriter, op: Op, copies: bool = False) -> None:
    """Has the op write to DRAM. Users that must, and with `copies` all, get a copy in the old place while they run."""
    op = rewriter.current(op)
    if op.name == "ttnn.to_layout":
        # It may not move a tensor, so its operand has to be in DRAM too.
        rewriter.convert_operands(op, outside_dram(tensors_among(op.operands)))
    for position, type in outside_dram(tensors_among(op.results)).items():
        value = op.results[position]
        users = rewriter.users(value)
        rewriter.retype_result(op, position, type)
        for user in users:
            if _needs_the_old_place(user) or (copies and not _takes_any_memory(user)):
                rewriter.convert_operands(user, dict.fromkeys(positions_of(value, user), value.tensor))


def _needs_the_old_place(user: Op) -> bool:
    """Whether moving its operand is wrong although a trial would not show it. A signature fixes a call's types."""
    return traits_of(user.name).bound_to_operand_memory or user.name.startswith(_DIALECTS_OF_CALLS)


def _takes_any_memory(user: Op) -> bool:
    return traits_of(user.name).takes_any_memory


def _keeping_proposals(strategy: str, summary: str, op: Op) -> Iterator[Proposal]:
    """Ways to keep an op's results in DRAM."""
    if any(type.shard for type in tensors_among(op.results).values()):
        # An op that is tuned for a sharded operand will want it back.
        yield Proposal(f"{strategy} with copies", summary, partial(keep_in_dram, op=op, copies=True), subject=op)
    yield Proposal(strategy, summary, partial(keep_in_dram, op=op), subject=op)


def through_dram(rewriter: Rewriter, op: Op) -> None:
    """The op reads and writes interleaved DRAM, and its neighbours notice nothing."""
    op = rewriter.current(op)
    rewriter.convert_operands(op, outside_dram(tensors_among(op.operands)))
    rewriter.convert_results(op, outside_dram(tensors_among(op.results)))


def eviction_proposals(case: Case, tensors: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Take live tensors out of L1: one at a time, then all together."""
    bystanders = [tensor for tensor in tensors if not tensor.is_operand]
    for rank, tensor in enumerate(bystanders[:_EVICTED_ONE_BY_ONE]):
        yield from _evictions_of(case, tensor, rank)
    if len(bystanders) > 1:
        summary = f"move the {counted(len(bystanders), 'live L1 tensor')} to DRAM until they are next used"
        spill = partial(_spill_all, case=case, tensors=bystanders)
        yield Proposal("spill all", summary, spill, subject=bystanders[0].made_by.op)


def _evictions_of(case: Case, tensor: LiveTensor, rank: int) -> Iterator[Proposal]:
    op = tensor.made_by.op
    result = Prose("the result of ", maker(tensor.made_by))
    spill = partial(_spill_all, case=case, tensors=[tensor])
    if tensor.last_use.index < case.step.index:
        yield Proposal(f"free {rank}", Prose("deallocate ", result, " after its last use"), spill, subject=op)
        return
    has_views = len(tensor.block.slots) > 1
    if op.name != ARGUMENT and not has_views:
        yield from _keeping_proposals(f"keep {rank}", Prose("keep ", result, " in DRAM"), op)
    moved = maker(tensor.made_by) if op.name == ARGUMENT else result
    yield Proposal(f"spill {rank}", Prose("move ", moved, " to DRAM until it is next used"), spill, subject=op)


def own_tensor_proposals(case: Case, tensors: Sequence[LiveTensor]) -> Iterator[Proposal]:
    """Take the failing op's own result, and then its operands, out of L1."""
    if outside_dram(case.results):
        yield from _keeping_proposals("result to dram", "keep its result in DRAM", case.op)
    if any(tensor.is_operand for tensor in tensors):
        yield Proposal("all to dram", "run it from DRAM to DRAM", partial(run_in_dram, case=case, tensors=tensors))


def run_in_dram(rewriter: Rewriter, case: Case, tensors: Sequence[LiveTensor]) -> None:
    """Empty L1 as far as can be, and have the op read and write DRAM."""
    _spill_all(rewriter, case, tensors)
    op = rewriter.current(case.op)
    rewriter.convert_operands(op, outside_dram(tensors_among(op.operands)))
    keep_in_dram(rewriter, op, copies=any(type.shard for type in case.results.values()))


def _spill_all(rewriter: Rewriter, case: Case, tensors: Sequence[LiveTensor]) -> None:
    for tensor in tensors:
        for slot in tensor.block.slots:
            if _is_movable(case, slot):
                _spill(rewriter, case, slot)


def _is_movable(case: Case, slot: int) -> bool:
    """Whether it may be freed. A cached constant may not, nor an argument that the function leaves to its caller."""
    schedule = case.schedule
    if slot in schedule.retained:
        return False
    if schedule.producer(slot).op.name != ARGUMENT:
        return True
    return any(schedule.steps[user].op.name == DEALLOCATE for user in schedule.users[slot])


def _spill(rewriter: Rewriter, case: Case, slot: int) -> None:
    """Copy a value to DRAM after its last use before the failing op, and back before its first use after it."""
    value = case.schedule.value(slot)
    last = _last_op_before_failure(case, slot)
    later_users = [user for user in rewriter.users(value) if user.id > last.id]
    if last.id >= 0:
        near = last
        new_ops = rewriter.after(last)
    elif case.schedule.producer(slot).function == case.step.function:
        # It is an argument that nothing has used yet.
        near = case.op
        new_ops = rewriter.before(case.op)
    else:
        raise Inapplicable("the argument belongs to another function")
    if not later_users:
        new_ops.append(rewriter.deallocation(value, near.location))
        return
    in_dram = rewriter.convert(value, interleaved_like(value.tensor), ops=new_ops, near=near)
    new_ops.append(rewriter.deallocation(value, near.location))
    current = in_dram
    for user in later_users:
        if current == in_dram and not _takes_any_memory(user) and user.id != case.op.id:
            current = rewriter.convert(in_dram, value.tensor, ops=rewriter.before(user), near=user)
            rewriter.before(user).append(rewriter.deallocation(in_dram, user.location))
        for position in positions_of(value, user):
            rewriter.set_operand(user, position, current)


def _last_op_before_failure(case: Case, slot: int) -> Op:
    """The last op that used the value before the failure, in the function that made it. Failing that, its maker."""
    made_by = case.schedule.producer(slot)
    for index in reversed(case.schedule.users[slot]):
        user = case.schedule.steps[index]
        if index < case.step.index and user.function == made_by.function:
            return user.op
    return made_by.op
