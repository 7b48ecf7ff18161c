"""The runs that measure memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ....device.environment import DeviceKind
from ....device.live.session import Session
from ....model.failure import Severity
from ....model.memory import MAX_LISTED_BLOCKS
from ....model.schedule import Schedule
from ...protocol import NO_STEP, Outcome, Request
from ..executor import Executor
from ..records.caller import Recollection
from .profiler import MemoryProfiler


def measure(
    session: Session,
    schedule: Schedule,
    request: Request,
    recollection: Recollection | None,
    *,
    announce: Callable[[int], None],
) -> Outcome:
    """Profiles memory, and then captures the graph for ttnn-visualizer if that is asked for."""
    steps = range(len(schedule.steps))
    profiler = MemoryProfiler(session, request.fatal)
    executor = Executor(session, schedule, request, announce=announce, observers=[profiler], recollection=recollection)
    executor.run(steps)
    profile = profiler.profile()
    outcome = Outcome(memory=profile, steps_run=executor.steps_run, bugs=tuple(executor.bugs))
    if _went_as_a_plain_run(executor, request):
        outcome = replace(outcome, failures=tuple(executor.failures), is_verdict=True)
    # Its tensors must be gone before the next run.
    del executor
    if request.options.visualizer is None or profile.listed_blocks() > MAX_LISTED_BLOCKS:
        return outcome
    from ....device.live.visualizer import import_capture, long_capture
    from .visualizer_rows import RowRecorder, scratch_by_step

    # The first run was the warm-up, so the capture holds no building of programs.
    folder = Path(request.options.visualizer)
    recorder = RowRecorder()
    with long_capture(folder):
        Executor(session, schedule, request, announce=announce, observers=[recorder]).run(steps)
        announce(NO_STEP)
    import_capture(folder, recorder.rows, scratch_by_step(profile, profiler.launches, session.grid))
    return outcome


def _went_as_a_plain_run(executor: Executor, request: Request) -> bool:
    """Measuring leaves out the checks of traces and the dry runs, and does not name the device op of an error."""
    if request.setup.kind is not DeviceKind.MOCK or request.fatal or executor.bugs or executor.schedule.traced:
        return False
    if any(failure.severity is Severity.ERROR for failure in executor.failures):
        return False
    return not any(plan.dry_run for plan in executor.plan.plans())
