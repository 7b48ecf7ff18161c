"""Follows each write in place to those who see it: later ops, the caller, and the next run.

A copy takes along the writes made so far, and misses later ones. So a copy that is written, or that is read after its
source was written, shows as a difference between the traces of two programs.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ...dialect.traits import traits_of, written_positions
from ...dialect.views import may_be_view
from ...model.program import Program
from ...model.schedule import DEALLOCATE, Schedule, Step
from ...model.scheduler import make_schedule

History = tuple[int, ...]
"""The writes that a tensor holds, numbered in the order of execution."""


@dataclass
class WriteTrace:
    """Who sees which writes in one program."""

    seen: dict[int, list[list[History]]] = field(default_factory=lambda: defaultdict(list))
    """By an op's id: for each time that it runs, what each operand holds."""
    left: list[History] = field(default_factory=list)
    """What the arguments and the cached tensors hold at the end."""
    overwritten: set[int] = field(default_factory=set)
    """The ids of the values whose buffer is written at any time."""
    never_written: set[int] = field(default_factory=set)
    """The ids of the values that steps take or give, and that hold no write in any of them."""

    def agrees_with(self, other: WriteTrace) -> bool:
        in_both = self.seen.keys() & other.seen.keys()
        return self.left == other.left and all(self.seen[op_id] == other.seen[op_id] for op_id in in_both)


def trace_writes(program: Program) -> WriteTrace:
    """Who sees which writes in the program. Calls and traces are followed, since the schedule inlines them."""
    trace = WriteTrace()
    if not any(traits_of(op.name).written_operands for op in program.ops()):
        return trace
    schedule = make_schedule(program)
    # Views of one buffer share one list.
    buffers: list[list[int]] = [[] for _ in schedule.types]
    count = 0
    for step in schedule.steps:
        if step.op.id >= 0 and step.op.name != DEALLOCATE:
            trace.seen[step.op.id].append([tuple(buffers[slot]) for slot in step.operands])
        for position in written_positions(step.op):
            buffers[step.operands[position]].append(count)
            count += 1
        if step.operands and step.results:
            buffers[step.results[0]] = _buffer_of_result(step, buffers)
    trace.left = [tuple(buffers[slot]) for entry in schedule.entries for slot in entry.inputs]
    trace.left += sorted({tuple(buffers[slot]) for slot in schedule.retained if buffers[slot]})
    trace.overwritten = {schedule.value(slot).id for slot, writes in enumerate(buffers) if writes}
    trace.never_written = _never_written(schedule, buffers)
    return trace


def _never_written(schedule: Schedule, buffers: list[list[int]]) -> set[int]:
    named: set[int] = set()
    written: set[int] = set()
    for step in schedule.steps:
        operands = zip(step.op.operands, step.operands, strict=False)
        results = zip(step.op.results, step.results, strict=False)
        for value, slot in (*operands, *results):
            named.add(value.id)
            if buffers[slot]:
                written.add(value.id)
    return named - written


def _buffer_of_result(step: Step, buffers: list[list[int]]) -> list[int]:
    op = step.op
    for position in written_positions(op):
        # Such an op may return the tensor that it wrote.
        if op.operands[position].type == op.results[0].type:
            return buffers[step.operands[position]]
    source = buffers[step.operands[0]]
    # An edit may not rely on TT-NN making a view of what it inserts.
    if op.id >= 0 and may_be_view(op):
        return source
    if traits_of(op.name).may_alias or op.name == "ttnn.from_device":
        return list(source)
    return []
