"""Makes a program that was built or edited here ready to run, without printing and parsing it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...binary.runnable import runnable_schedule
from ...handlers.meaning.edited import edited_program
from ...ir.editor import Lineage
from ...model.edits import Edit
from ...model.program import Program
from ..inputs.graph import Graph


def unprinted_graph(program: Program) -> Graph:
    """Raises `InputError` if it cannot be run. The graph has no text of its own, so it cannot be edited or quoted."""
    return Graph(given_binary=None, program=program, schedule=runnable_schedule(program))


def edited_graph(program: Program, edits: Sequence[Edit], lineage: Lineage) -> Graph:
    """Its ops have the ids that they would have in the edited text, and the lines of their origins."""
    lines = [op.line for op in program.ops()]
    functions = []
    next_id = 0
    for function in edited_program(program, edits).functions:
        numbered = enumerate(function.ops, start=next_id)
        ops = tuple(replace(op, id=op_id, line=lines[lineage.origins[op_id]]) for op_id, op in numbered)
        functions.append(replace(function, ops=ops))
        next_id += len(ops)
    return unprinted_graph(replace(program, functions=tuple(functions)))
