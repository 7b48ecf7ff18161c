"""Tells whether edits change what a graph means. A trial on the mock cannot, since it computes no values."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.edits import Edit, Redefine
from .casts import harmful_cast
from .edited import defines_before_use, edited_program
from .index import ProgramIndex
from .near_writes import may_meet_a_write
from .reshapes import harmful_reshape
from .shards import harmful_sharding
from .surroundings import surroundings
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
    if may_meet_a_write(index, edits):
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
