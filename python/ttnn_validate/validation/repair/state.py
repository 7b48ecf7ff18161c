"""One version of a module under repair, and how its ops lead back to the user's original."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...advice.cost import Traffic
from ...handlers import Case
from ...handlers.meaning.index import ProgramIndex
from ...ir.editor import Lineage
from ...model.program import Function, Op, Program
from ...model.schedule import Schedule
from ..evaluation import Evaluation
from ..problems import Problem


@dataclass(frozen=True)
class State:
    """A version of the module, and how it fares."""

    evaluation: Evaluation
    problems: list[Problem]
    origins: Sequence[int] | None = None
    """For each op, the id of the original op that it was, or was inserted before. None for the original."""
    original_lines: Mapping[int, int] = field(default_factory=dict)
    """For each line that an op stands on, the line of its origin."""

    def origin(self, op_id: int) -> int:
        if self.origins is None or op_id < 0:
            return op_id
        return self.origins[op_id]

    def after(self, lineage: Lineage, evaluation: Evaluation, problems: list[Problem]) -> State:
        """The version that an edit has made of this one."""
        origins = [self.origin(op_id) for op_id in lineage.origins]
        lines_by_id = [self._original_line(op) for op in self.evaluation.graph.program.ops()]
        lines = {op.line: lines_by_id[lineage.origins[op.id]] for op in evaluation.graph.program.ops()}
        return State(evaluation, problems, origins=origins, original_lines=lines)

    def with_original_lines(self, case: Case) -> Case:
        """The case with its ops at the lines of their origins, since the user has only the original to look at."""
        if self.origins is None:
            return case
        return replace(case, program=self._renumbered_program, schedule=self._renumbered_schedule)

    @cached_property
    def index(self) -> ProgramIndex:
        return ProgramIndex(self.evaluation.graph.program)

    @cached_property
    def traffic(self) -> Traffic:
        return Traffic(self.index, self.evaluation.graph.schedule)

    @cached_property
    def _renumbered_program(self) -> Program:
        program = self.evaluation.graph.program
        return replace(program, functions=tuple(map(self._renumbered_function, program.functions)))

    @cached_property
    def _renumbered_schedule(self) -> Schedule:
        schedule = self.evaluation.graph.schedule
        steps = [replace(step, op=self._renumbered_op(step.op)) for step in schedule.steps]
        entries = [replace(entry, function=self._renumbered_function(entry.function)) for entry in schedule.entries]
        return replace(schedule, steps=tuple(steps), entries=tuple(entries))

    def _renumbered_function(self, function: Function) -> Function:
        return replace(function, ops=tuple(map(self._renumbered_op, function.ops)))

    def _renumbered_op(self, op: Op) -> Op:
        line = self._original_line(op)
        return op if line == op.line else replace(op, line=line)

    def _original_line(self, op: Op) -> int:
        return self.original_lines.get(op.line, op.line)
