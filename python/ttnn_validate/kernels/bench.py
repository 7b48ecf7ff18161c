"""Runs one job at a time on a simulator."""

from __future__ import annotations

from ..binary.writer import write_ttnv
from ..device.messages import Complaint
from ..device.simulator import LIBRARY_NAMES
from ..device.target import DeviceSetup
from ..model.failure import Kind
from ..model.schedule import Schedule
from ..model.scheduler import make_schedule
from ..runtime.debug_env import DebugEnv
from ..runtime.dispatch import Runtime
from ..runtime.process import Death
from ..runtime.protocol import Outcome, Request, RunOptions
from ..runtime.tensor_io import Elements, TensorIO
from .job import Answer, Job

_LONGEST_CAUSE = 300


class Bench:
    """A worker for each chip, which is started when it is first needed. For one thread at a time."""

    def __init__(self) -> None:
        self._runtimes = {arch: Runtime() for arch in LIBRARY_NAMES}

    def run(self, job: Job, setup: DeviceSetup, timeout: float) -> Answer:
        """Raises `DeviceError` if the simulator cannot be started."""
        schedule = make_schedule(job.program)
        env = DebugEnv.for_device(setup.kind)
        options = RunOptions(op_timeout=timeout, retain_inputs=True, exchange=_tensor_io(job, schedule))
        request = Request(binary=write_ttnv(job.program), env=env, setup=setup, options=options)
        with env.applied():
            result = self._runtimes[setup.arch].run_once(request, len(schedule.steps))
        op_step = len(schedule.steps) - 2
        if isinstance(result, Death):
            return _after_death(result, setup.arch, op_step)
        return _after_outcome(result, setup.arch, op_step)

    def abort(self) -> None:
        """Any thread may call it."""
        for runtime in self._runtimes.values():
            runtime.abort()

    def close(self) -> None:
        for runtime in self._runtimes.values():
            runtime.close()


def _tensor_io(job: Job, schedule: Schedule) -> TensorIO:
    (entry,) = schedule.entries
    given = zip(entry.inputs, job.arguments, strict=True)
    results = {schedule.producers[slot]: (Elements.of(array),) for slot, array in given}
    return TensorIO(results=dict(results), wanted={entry.steps[-1]: entry.outputs})


def _after_death(death: Death, chip: str, op_step: int) -> Answer:
    fault = Kind.HANG if death.hung and death.step == op_step else None
    return Answer(chip, cause=death.cause, fault=fault, is_repeatable=death.refused)


def _after_outcome(outcome: Outcome, chip: str, op_step: int) -> Answer:
    failure = next((failure for failure in outcome.failures if failure.spoils_results), None)
    if failure is None:
        return Answer(chip, results=outcome.readings.get(op_step + 1, ()))
    if failure.kind is None and failure.step == op_step and Complaint.KERNEL_BUILD.is_in(failure.message):
        return Answer(chip, cause=failure.message, fault=Kind.KERNEL_BUILD, is_repeatable=False)
    # The mock has judged the op on the real board. The simulator's has other memory, and may be another chip.
    first_line = failure.message.partition("\n")[0][:_LONGEST_CAUSE]
    return Answer(chip, cause=first_line, is_repeatable=failure.kind is not Kind.UNCHECKED)
