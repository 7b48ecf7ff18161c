"""A run that is made for its records alone. It leaves out the page tables that come before its own steps."""

from __future__ import annotations

from collections.abc import Container

from ....device.tensors import blank_tensor
from ....dialect.views import needs_page_table, page_table_of
from ....model.schedule import Step
from ..assignment import Assignment
from ..executor import Executor, Observer
from ..memory.profiler import MemoryProfiler
from .caller import Recollection
from .library import Library
from .program_cache import Doubts, ProgramCache


def rehearse(assignment: Assignment, library: Library) -> None:
    """It runs the cheap ops before its stretch too, since they decide what its own ops are given."""
    options = assignment.request.options
    assert options.rehearsed
    start, stop = options.rehearsed
    reshapes = [step for step in assignment.schedule.steps[:stop] if needs_page_table(step.op)]
    earlier_tables = {page_table_of(step.op) for step in reshapes if step.index < start}
    blanks = {}
    for step in reshapes:
        if page_table_of(step.op) in earlier_tables:
            blanks[step.index] = blank_tensor(step.op.results[0].tensor)
    observers: list[Observer] = [MemoryProfiler(assignment.session, fatal=())] if options.memory else []
    observers.append(_Topologies(left_out=blanks))
    recollection = Recollection(library, ProgramCache(Doubts()))
    executor = Executor(assignment, observers=observers, overrides=blanks, recollection=recollection)
    executor.run(range(start))
    # Another rehearsal records those steps, with their page tables.
    library.keep_to_itself()
    executor.run(range(start, stop))
    library.save()


class _Topologies(Observer):
    """Spreads the blank that stands for a reshape's result over the mesh as its operand is."""

    def __init__(self, *, left_out: Container[int]) -> None:
        self._left_out = left_out

    def after(self, executor: Executor, step: Step) -> None:
        if step.index in self._left_out and not executor.failure_at(step):
            handles = executor.values.handles
            handles[step.results[0]].update_tensor_topology(handles[step.operands[0]].tensor_topology())
