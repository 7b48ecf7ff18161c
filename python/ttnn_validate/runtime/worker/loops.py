"""One run of a schedule, with the observers that its request asks for."""

from __future__ import annotations

from dataclasses import replace

from ...model.failure import Severity
from ..protocol import NO_STEP, Outcome
from ..tensor_io import TensorIO
from .assignment import Assignment
from .executor import Executor, Observer
from .memory.leaks import LeakCheck
from .readback import Readback
from .records.caller import Recollection


def run_loops(assignment: Assignment, recollection: Recollection | None) -> Outcome:
    """Like ttrt, it loops with the program cache kept. The first loop that fails is the one reported."""
    for _ in range(assignment.request.options.loops):
        outcome = _run_once(assignment, recollection)
        if any(failure.severity is Severity.ERROR for failure in outcome.failures):
            break
    assignment.announce(NO_STEP)
    return replace(outcome, grid=assignment.session.grid)


def _run_once(assignment: Assignment, recollection: Recollection | None) -> Outcome:
    options = assignment.request.options
    if options.memory:
        from .memory.measure import measure

        return measure(assignment, recollection)
    observers: list[Observer] = []
    if options.check_leaks:
        observers.append(LeakCheck())
    readback = Readback(assignment.schedule, options.exchange or TensorIO(results={}, wanted={}))
    if options.exchange:
        observers.append(readback)
    executor = Executor(assignment, observers=observers, overrides=readback.overrides, recollection=recollection)
    executor.run(range(len(assignment.schedule.steps)))
    return Outcome(
        tuple(executor.failures),
        readings=readback.readings,
        steps_run=executor.steps_run,
        bugs=tuple(executor.bugs),
    )
