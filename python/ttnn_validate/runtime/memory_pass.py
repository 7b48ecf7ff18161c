"""The passes that are run for their measurements alone."""

from __future__ import annotations

from collections.abc import Callable

from ..device.live.session import Session
from ..model.schedule import Schedule
from .executor import Executor
from .memory_profiler import MemoryProfiler
from .protocol import Outcome, Request


def measure(session: Session, schedule: Schedule, request: Request, announce: Callable[[int], None]) -> Outcome:
    profiler = MemoryProfiler(session, request.fatal)
    executor = Executor(session, schedule, request, announce, [profiler])
    executor.run(range(len(schedule.steps)))
    return Outcome(tuple(executor.failures), memory=profiler.profile())
