"""A program as it will be once edits are applied, without going through its text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ...model.program import Function, Op, Program, Value
from ...model.types import Type
from ..op_parts import INSERTED


def edited_program(program: Program, edits: Sequence[Edit]) -> Program:
    """The program with the edits made. Ops and values keep their ids, and an inserted op has the id `INSERTED`."""
    inserted: dict[int, list[Op]] = defaultdict(list)
    rewritten: dict[int, Op] = {}
    removed: set[int] = set()
    redefined: dict[Type, Type] = {}
    for edit in edits:
        match edit:
            case Insert():
                inserted[edit.before].append(replace(edit.op, id=INSERTED))
            case Rewrite():
                rewritten[edit.op.id] = edit.op
            case Remove():
                removed.add(edit.op_id)
            case Redefine():
                redefined[edit.old] = edit.new
    retyped = {value.id: value.type for op in rewritten.values() for value in op.results}

    def typed(value: Value) -> Value:
        type = retyped.get(value.id, value.type)
        return Value(value.id, redefined.get(type, type))

    def with_new_types(op: Op) -> Op:
        if not any(value.id in retyped or value.type in redefined for value in op.operands + op.results):
            return op
        return replace(op, operands=tuple(map(typed, op.operands)), results=tuple(map(typed, op.results)))

    functions = []
    for function in program.functions:
        ops: list[Op] = []
        for op in function.ops:
            ops += inserted.get(op.id, ())
            if op.id not in removed:
                ops.append(rewritten.get(op.id, op))
        functions.append(replace(function, ops=tuple(map(with_new_types, ops))))
    return replace(program, functions=tuple(functions))


def defines_before_use(function: Function) -> bool:
    """Whether each operand is an argument or an earlier result. Otherwise the function cannot be scheduled."""
    defined = {argument.value.id for argument in function.arguments}
    for op in function.ops:
        if any(value.id not in defined for value in op.operands):
            return False
        defined.update(value.id for value in op.results)
    return True
