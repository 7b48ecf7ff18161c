"""Tells the edits that keep clear of every write in place. For those, the writes need not be followed again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...dialect.traits import traits_of, written_positions
from ...model.edits import Edit, Insert, Remove, Rewrite
from ...model.program import Op, Value
from ...model.scheduler import STRUCTURAL_OPS
from .index import ProgramIndex
from .surroundings import edited_ops


def may_meet_a_write(index: ProgramIndex, edits: Sequence[Edit]) -> bool:
    if not index.writes.overwritten:
        return any(traits_of(op.name).written_operands for op in edited_ops(index, edits))
    return not all(_keeps_clear(index, edit) for edit in edits)


def _keeps_clear(index: ProgramIndex, edit: Edit) -> bool:
    match edit:
        case Insert():
            return _is_apart(index, edit.op)
        case Remove():
            return _is_apart(index, index.ops[edit.op_id])
        case Rewrite():
            return _changes_only_unwritten(index, index.ops[edit.op.id], edit.op)
    return False


def _is_apart(index: ProgramIndex, op: Op) -> bool:
    return _is_one_step(op) and not traits_of(op.name).written_operands and _unwritten(index, op.operands + op.results)


def _changes_only_unwritten(index: ProgramIndex, old: Op, new: Op) -> bool:
    if not _is_one_step(old) or len(old.operands) != len(new.operands):
        return False
    if written_positions(old) != written_positions(new):
        return False
    if not all(
        was == now or _unwritten(index, (was, now)) for was, now in zip(old.operands, new.operands, strict=True)
    ):
        return False
    if (old.operands[:1], old.results) == (new.operands[:1], new.results):
        return True
    # Their types decide whether the result is a view of the first operand, and whether a user's is one of the result.
    retyped = [value for value in new.results if value not in old.results]
    beyond = [result for value in retyped for user in index.users(value) for result in user.results]
    return not written_positions(old) and _unwritten(index, (*old.operands[:1], *old.results, *new.results, *beyond))


def _is_one_step(op: Op) -> bool:
    """Others, such as calls and traces, pass values on under other names."""
    return op.name.startswith("ttnn.") and op.name not in STRUCTURAL_OPS


def _unwritten(index: ProgramIndex, values: Iterable[Value]) -> bool:
    """A value that an edit makes has a negative id. It can hold a write only by way of one of the program's own."""
    return all(value.id < 0 or value.id in index.writes.never_written for value in values)
