"""Probes each distinct op once, for the scratch buffers that its real run does not show."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ....device.live.events import Launch
from ....device.live.inspect import l1_blocks
from ....device.live.probe import Probe
from ....device.live.session import Session
from ....dialect.views import needs_page_table
from ....model.failure import Failure
from ....model.schedule import ARGUMENT, Step
from ....model.types import Buffer, TensorType
from ..executor import Executor


class Prober:
    """Runs ops without dispatch, and remembers their programs. `fatal` are the ops that have killed a worker."""

    def __init__(self, session: Session, fatal: Sequence[Failure]) -> None:
        self._device = session.device
        self._fatal = fatal
        self._probed: dict[Hashable, list[Launch]] = {}

        # These are about the step that is running.
        self._key: Hashable = None
        self._put_off: Probe | None = None

    def before(self, executor: Executor, step: Step) -> None:
        """Call it just before the step runs, and `fill_in` just after."""
        self._key = None
        self._put_off = None
        if not self._can_launch(executor, step):
            return
        plan = executor.plan(step.op)
        values = executor.values
        substitutes = [values.substitutes.get(slot) for slot in step.operands]
        # Some ops size their buffers by the L1 that is free.
        self._key = (plan, l1_blocks(self._device), *substitutes)
        if self._key in self._probed:
            return
        probe = Probe(plan.expression, [values.handles[slot] for slot in step.operands], self._device)
        if _can_wait(step) and all(origin is None for origin in substitutes):
            # After the step its programs are cached, and the probe need not build them too.
            self._put_off = probe
        else:
            self._probed[self._key] = probe.run()

    def fill_in(self, ran: Sequence[Launch]) -> None:
        """Gives each program that ran without listing its buffers those that the probe found for the same device op."""
        if self._put_off and not all(launch.listed for launch in ran):
            self._probed[self._key] = self._put_off.run()
        self._put_off = None
        remaining = list(self._probed.get(self._key, ()))
        for launch in ran:
            match = next((other for other in remaining if other.device_op == launch.device_op), None)
            if match is None:
                continue
            remaining.remove(match)
            if not launch.listed:
                launch.buffers = match.buffers
                launch.listed = True

    def _can_launch(self, executor: Executor, step: Step) -> bool:
        plan = executor.plan(step.op)
        values = executor.values
        if plan.expression is None or plan.makes_a_blank or step.op.name == ARGUMENT:
            return False
        types = (value.type for value in (*step.op.operands, *step.op.results))
        on_device = any(isinstance(type, TensorType) and not type.on_host for type in types)
        crashed = any(plan is executor.plan(executor.schedule.steps[failure.step].op) for failure in self._fatal)
        missing = any(slot in values.freed_by or slot in values.absent for slot in step.operands)
        return on_device and not crashed and not missing


def _can_wait(step: Step) -> bool:
    """Whether a probe after the step finds the same programs. What is in L1 may decide which ones an op takes."""
    if needs_page_table(step.op):
        return True
    types = (value.type for value in (*step.op.operands, *step.op.results))
    return not any(isinstance(type, TensorType) and type.buffer is Buffer.L1 for type in types)
