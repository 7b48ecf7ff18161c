"""The part of a program on which the meaning of some edits depends. Checking it takes no longer in a larger program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...dialect.traits import traits_of
from ...model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ...model.program import Argument, Function, Op, Program, Value
from .index import ProgramIndex
from .ranges import takes_range_from_operands


def edited_ops(index: ProgramIndex, edits: Sequence[Edit]) -> list[Op]:
    """The ops that the edits add or remove, and those that they rewrite, both as they were and as they will be."""
    ops = []
    for edit in edits:
        match edit:
            case Insert():
                ops.append(edit.op)
            case Rewrite():
                ops += [index.ops[edit.op.id], edit.op]
            case Remove():
                ops.append(index.ops[edit.op_id])
    return ops


def surroundings(index: ProgramIndex, edits: Sequence[Edit]) -> Program:
    """The unedited program, cut down to the ops that the edits touch and those that say what their values hold.

    Ops and values keep their ids. What the rest of the program makes becomes an argument.
    """
    if any(isinstance(edit, Redefine) for edit in edits):
        return index.program
    touched = edited_ops(index, edits)
    ids = {edit.before for edit in edits if isinstance(edit, Insert) and edit.before < len(index.ops)}
    ids |= {edit.op.id for edit in edits if isinstance(edit, Rewrite)}
    ids |= {edit.op_id for edit in edits if isinstance(edit, Remove)}
    ids |= _sources(index, [value for op in touched for value in op.operands + op.results])
    ids |= _readers(index, [value for op in touched for value in op.results])

    by_function: dict[str, list[Op]] = defaultdict(list)
    for op_id in sorted(ids):
        by_function[index.function_of(op_id).name].append(index.ops[op_id])
    operands = [value for op in touched for value in op.operands]
    return replace(index.program, functions=tuple(_cut_down(index, ops, operands) for ops in by_function.values()))


def _sources(index: ProgramIndex, values: list[Value]) -> set[int]:
    """The ids of the ops that make these values, and of those from which their bounds follow."""
    found: set[int] = set()
    while values:
        maker = index.maker(values.pop())
        if maker and maker.id not in found:
            found.add(maker.id)
            if takes_range_from_operands(maker):
                values += maker.operands
    return found


def _readers(index: ProgramIndex, values: list[Value]) -> set[int]:
    """The ids of the ops that use these values, directly or after conversions."""
    found: set[int] = set()
    while values:
        for user in index.users(values.pop()):
            if user.id not in found:
                found.add(user.id)
                if traits_of(user.name).used_to_convert:
                    values += user.results
    return found


def _cut_down(index: ProgramIndex, ops: list[Op], edited_operands: Iterable[Value]) -> Function:
    function = index.function_of(ops[0].id)
    made = {value.id for op in ops for value in op.results}
    arguments = {value.id: Argument(value) for op in ops for value in op.operands if value.id not in made}
    for value in edited_operands:
        # Only a real argument, since an edit may use a value that this function does not have.
        if argument := index.argument(function, value):
            arguments[value.id] = argument
    return replace(function, arguments=tuple(arguments.values()), ops=tuple(ops))
