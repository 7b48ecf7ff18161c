"""Tells whether edits change what a graph means. A trial on the mock cannot, since it computes no values."""

from __future__ import annotations

from collections.abc import Sequence

from ...dialect.traits import traits_of
from ...model.edits import Edit, Redefine
from .casts import harmful_cast
from .edited import defines_before_use, edited_program
from .index import ProgramIndex
from .reshapes import harmful_reshape
from .shards import harmful_sharding
from .surroundings import edited_ops, surroundings
from .writes import trace_writes


def harm_of(index: ProgramIndex, edits: Sequence[Edit]) -> str | None:
    """How the edits could change the program's values, other than by rounding floats. None if no way is found."""
    for edit in edits:
        if not isinstance(edit, Redefine):
            continue
        if edit.old.shape != edit.new.shape or edit.old.dtype != edit.new.dtype:
            return f"a layout's definition cannot turn {edit.old} into {edit.new}"
    original = surroundings(index, edits)
    edited = edited_program(original, edits)
    if not all(map(defines_before_use, edited.functions)):
        return "a value would be used where it is not defined"
    writes = index.writes
    if _may_meet_a_write(index, edits):
        writes = trace_writes(edited_program(index.program, edits))
        if not index.writes.agrees_with(writes):
            return "a write in place would not reach the same readers"
    originals = {op.id: op for op in original.ops()}
    for before, function in zip(original.functions, edited.functions, strict=True):
        if harm := harmful_reshape(function, originals):
            return harm
        if harm := harmful_cast(function, originals, writes.overwritten):
            return harm
        if harm := harmful_sharding(before, function):
            return harm
    return None


def _may_meet_a_write(index: ProgramIndex, edits: Sequence[Edit]) -> bool:
    """If they cannot, the writes need not be followed through the whole program again."""
    ops = edited_ops(index, edits)
    if any(traits_of(op.name).written_operands for op in ops):
        return True
    if not index.writes.overwritten:
        return False
    if any(isinstance(edit, Redefine) for edit in edits):
        return True
    # Ops that are not TT-NN's, such as calls, pass values on under other names.
    if not all(op.name.startswith("ttnn.") for op in ops):
        return True
    values = (value for op in ops for value in op.operands + op.results)
    return any(value.id >= 0 and value.id not in index.writes.never_written for value in values)
