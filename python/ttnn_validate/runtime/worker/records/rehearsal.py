"""A run that is made for its records alone. It builds only its own share of the graph's page tables."""

from __future__ import annotations

import os
from collections.abc import Callable, Container

from ....device.live.session import Session
from ....device.tensors import blank_tensor
from ....dialect.views import needs_page_table, page_table_of
from ....model.schedule import Schedule, Step
from ...protocol import Request
from ..executor import Executor, Observer
from ..memory.profiler import MemoryProfiler
from .caller import Recollection
from .library import Library
from .program_cache import Doubts, ProgramCache

_NICENESS = 5
"""If the cores are not idle after all, the run that counts comes first."""


def rehearse(
    session: Session, schedule: Schedule, request: Request, library: Library, *, announce: Callable[[int], None]
) -> None:
    """It runs all the cheap ops too, since they decide what the operands of the costly ones are like."""
    os.nice(_NICENESS)
    share = request.options.rehearsed
    own_tables = {page_table_of(schedule.steps[index].op) for index in share}
    blanks = {}
    for step in schedule.steps:
        if needs_page_table(step.op) and page_table_of(step.op) not in own_tables:
            blanks[step.index] = blank_tensor(step.op.results[0].tensor)
    observers: list[Observer] = [MemoryProfiler(session, fatal=())] if request.options.memory else []
    observers.append(_Prompter(library, share=share, left_out=blanks))
    recollection = Recollection(library, ProgramCache(Doubts()))
    executor = Executor(
        session, schedule, request, announce=announce, observers=observers, overrides=blanks, recollection=recollection
    )
    executor.run(range(max(share) + 1))


class _Prompter(Observer):
    """Makes up for the steps that are left out, and hands on each costly record at once."""

    def __init__(self, library: Library, *, share: Container[int], left_out: Container[int]) -> None:
        self._library = library
        self._share = share
        self._left_out = left_out

    def before(self, executor: Executor, step: Step) -> None:
        # The run that counts would replay some cheap ops and not their neighbours, and that mixture raises doubts.
        self._library.keep_to_itself()

    def after(self, executor: Executor, step: Step) -> None:
        if step.index in self._share:
            self._library.save()
        elif step.index in self._left_out and not executor.failure_at(step):
            handles = executor.values.handles
            handles[step.results[0]].update_tensor_topology(handles[step.operands[0]].tensor_topology())
