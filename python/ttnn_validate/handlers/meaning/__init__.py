"""Tells whether edits change what a graph means. A trial on the mock cannot, since it computes no values."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.edits import Edit, Redefine
from ...model.program import Program
from .casts import harmful_cast
from .edited import defines_before_use, edited_program
from .reshapes import harmful_reshape
from .writes import trace_writes


def harm_of(program: Program, edits: Sequence[Edit]) -> str | None:
    """How the edits could change the program's values, other than by rounding floats. None if no way is found."""
    for edit in edits:
        if not isinstance(edit, Redefine):
            continue
        if edit.old.shape != edit.new.shape or edit.old.dtype != edit.new.dtype:
            return f"a layout's definition cannot turn {edit.old} into {edit.new}"
    edited = edited_program(program, edits)
    if not all(map(defines_before_use, edited.functions)):
        return "a value would be used where it is not defined"
    writes = trace_writes(edited)
    if not trace_writes(program).agrees_with(writes):
        return "a write in place would not reach the same readers"
    originals = {op.id: op for op in program.ops()}
    for function in edited.functions:
        if harm := harmful_reshape(function, originals):
            return harm
        if harm := harmful_cast(function, originals, writes.overwritten):
            return harm
    return None
