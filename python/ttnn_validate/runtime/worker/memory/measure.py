"""The runs that measure memory."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ....device.environment import DeviceKind
from ....model.failure import Severity
from ....model.memory import MAX_LISTED_BLOCKS
from ...protocol import NO_STEP, Outcome, Request
from ..assignment import Assignment
from ..executor import Executor
from ..records.caller import Recollection
from .profiler import MemoryProfiler


def measure(assignment: Assignment, recollection: Recollection | None) -> Outcome:
    """Profiles memory, and then captures the graph for ttnn-visualizer if that is asked for."""
    session = assignment.session
    request = assignment.request
    steps = range(len(assignment.schedule.steps))
    profiler = MemoryProfiler(session, request.fatal)
    executor = Executor(assignment, observers=[profiler], recollection=recollection)
    executor.run(steps)
    measured = profiler.measurements()
    outcome = Outcome(memory=measured, steps_run=executor.steps_run, bugs=tuple(executor.bugs))
    if _went_as_a_plain_run(executor, request):
        outcome = replace(outcome, failures=tuple(executor.failures), is_verdict=True)
    # Its tensors must be gone before the next run.
    del executor
    if request.options.visualizer is None or measured.listed_blocks() > MAX_LISTED_BLOCKS:
        return outcome
    from ....device.live.visualizer import import_capture, long_capture
    from .visualizer_rows import RowRecorder, scratch_by_step

    # The first run was the warm-up, so the capture holds no building of programs.
    folder = Path(request.options.visualizer)
    recorder = RowRecorder()
    with long_capture(folder):
        Executor(assignment, observers=[recorder]).run(steps)
        assignment.announce(NO_STEP)
    import_capture(folder, recorder.rows, scratch_by_step(measured, profiler.launches, session.grid))
    return outcome


def _went_as_a_plain_run(executor: Executor, request: Request) -> bool:
    """Measuring leaves out the checks of traces and the dry runs, and does not name the device op of an error."""
    if request.setup.kind is not DeviceKind.MOCK or request.fatal or executor.bugs or executor.schedule.traced:
        return False
    if any(failure.severity is Severity.ERROR for failure in executor.failures):
        return False
    return not any(plan.dry_run for plan in executor.plan.plans())
