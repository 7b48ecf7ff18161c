"""Probes each distinct op once, for the scratch buffers that its real run does not show."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ....device.live.events import Launch
from ....device.live.probe import probe
from ....device.live.session import Session
from ....model.failure import Failure
from ....model.schedule import ARGUMENT, Step
from ....model.types import TensorType
from ..executor import Executor


class Prober:
    """Runs ops without dispatch, and remembers their programs. `fatal` are the ops that have killed a worker."""

    def __init__(self, session: Session, fatal: Sequence[Failure]) -> None:
        self._device = session.device
        self._fatal = fatal
        self._probed: dict[Hashable, list[Launch]] = {}

    def launches(self, executor: Executor, step: Step, l1_floor: int) -> list[Launch]:
        """The programs that the step would run. Call it just before the step runs."""
        plan = executor.plan(step.op)
        values = executor.values
        substitutes = [values.substitutes.get(slot) for slot in step.operands]
        # Some ops size their buffers by the L1 that is free.
        key = (plan, l1_floor, *substitutes)
        if key not in self._probed and self._can_launch(executor, step):
            operands = [values.handles[slot] for slot in step.operands]
            self._probed[key] = probe(plan.expression, operands, self._device)
        return self._probed.get(key, [])

    def _can_launch(self, executor: Executor, step: Step) -> bool:
        plan = executor.plan(step.op)
        values = executor.values
        if plan.expression is None or step.op.name == ARGUMENT:
            return False
        types = (value.type for value in (*step.op.operands, *step.op.results))
        on_device = any(isinstance(type, TensorType) and not type.on_host for type in types)
        crashed = any(plan is executor.plan(executor.schedule.steps[failure.step].op) for failure in self._fatal)
        missing = any(slot in values.freed_by or slot in values.absent for slot in step.operands)
        return on_device and not crashed and not missing


def fill_in_buffers(ran: Sequence[Launch], probed: Sequence[Launch]) -> None:
    """Gives each program that ran without listing its buffers those that the probe found for the same device op."""
    remaining = list(probed)
    for launch in ran:
        match = next((other for other in remaining if other.device_op == launch.device_op), None)
        if match is None:
            continue
        remaining.remove(match)
        if not launch.listed:
            launch.buffers = match.buffers
            launch.listed = True
