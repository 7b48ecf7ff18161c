"""One run of a schedule, with the observers that its request asks for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...device.live.session import Session
from ...model.failure import Severity
from ...model.schedule import Schedule
from ..protocol import NO_STEP, Outcome, Request
from ..tensor_io import TensorIO
from .executor import Executor, Observer
from .memory.leaks import LeakCheck
from .readback import Readback
from .records.caller import Recollection


def run_loops(
    session: Session,
    schedule: Schedule,
    request: Request,
    recollection: Recollection | None,
    *,
    announce: Callable[[int], None],
) -> Outcome:
    """Like ttrt, it loops with the program cache kept. The first loop that fails is the one reported."""
    for _ in range(request.options.loops):
        outcome = _run_once(session, schedule, request, recollection, announce)
        if any(failure.severity is Severity.ERROR for failure in outcome.failures):
            break
    announce(NO_STEP)
    return replace(outcome, grid=session.grid)


def _run_once(
    session: Session,
    schedule: Schedule,
    request: Request,
    recollection: Recollection | None,
    announce: Callable[[int], None],
) -> Outcome:
    if request.options.memory:
        from .memory.measure import measure

        return measure(session, schedule, request, recollection, announce=announce)
    observers: list[Observer] = []
    if request.options.check_leaks:
        observers.append(LeakCheck())
    readback = Readback(schedule, request.options.exchange or TensorIO(results={}, wanted={}))
    if request.options.exchange:
        observers.append(readback)
    executor = Executor(
        session,
        schedule,
        request,
        announce=announce,
        observers=observers,
        overrides=readback.overrides,
        recollection=recollection,
    )
    executor.run(range(len(schedule.steps)))
    return Outcome(
        tuple(executor.failures),
        readings=readback.readings,
        steps_run=executor.steps_run,
        bugs=tuple(executor.bugs),
    )
