"""Runs a flatbuffer to its end, through any number of crashes."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import TracebackType

from ..binary.reader import read_ttnv
from ..device.builds import current_build
from ..device.environment import DeviceKind
from ..device.target import DeviceOptions, DeviceSetup, Target, choose_target
from ..model.bugs import InternalError
from ..model.call_graph import named_functions
from ..model.errors import DeviceError
from ..model.failure import Failure, Kind
from ..model.scheduler import make_schedule
from .debug_env import DebugEnv
from .machine import excusing_the_host
from .process import Chore, Death, Worker
from .protocol import NO_STEP, Outcome, Request, RunOptions

MAX_DEATHS = 16
"""Each costs a new worker and a replay from the start."""
MAX_OUTSIDE_KILLS = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Run:
    """What a binary ran on, and how that went."""

    target: Target
    outcome: Outcome


class Runtime:
    """Keeps a worker warm from one program to the next. For one thread at a time; `abort` is for any."""

    def __init__(self, cores: int | None = None) -> None:
        self.cores = cores or len(os.sched_getaffinity(0))
        """How many it may keep busy."""
        self.is_recovering = False
        """A worker has died over the binary that is being run, which then goes on without records."""
        self._worker: Worker | None = None
        self._aborted = False
        self._chores: list[Chore] = []

    def __enter__(self) -> Runtime:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def start(self, setup: DeviceSetup | None = None) -> Worker:
        """A worker for the current `DebugEnv`. Call it early, and TT-NN is imported by the time it is needed."""
        if self._aborted:
            raise DeviceError("the run was interrupted")
        kind = DebugEnv.get().device_kind
        if self._worker and not _can_serve(self._worker, kind, setup):
            self.close()
        if self._worker is None:
            self._worker = Worker(kind)
        return self._worker

    def meanwhile(self, chore: Chore) -> None:
        """Has this done while the worker is on its next run. It is for what would otherwise be done afterwards."""
        self._chores.append(chore)

    def submit(
        self,
        binary: bytes,
        target: Target,
        options: RunOptions,
        on_step: Callable[[int], None] | None = None,
        step_count: int | None = None,
    ) -> Outcome:
        """Runs a binary. After a crash or a hang it starts over, without the op that caused it.

        An outcome with no failure is one in which every step ran. Give `step_count` to spare reading the binary.
        """
        if step_count is None:
            program = read_ttnv(binary)
            step_count = len(
                make_schedule(program, named_functions(program, options.functions), options.residents).steps
            )
        request = Request(binary=binary, env=DebugEnv.get(), setup=target.setup, options=options)
        self.is_recovering = False
        while len(request.fatal) < MAX_DEATHS:
            result = self.run_once(request, step_count, on_step)
            if isinstance(result, Outcome):
                return result
            request = replace(request, fatal=(*request.fatal, _as_failure(result)))
        ends = "crashes" if any(fatal.kind is not Kind.UNCHECKED for fatal in request.fatal) else "refusals"
        rest = f"after {MAX_DEATHS} {ends} the run was given up, and no other op counts as checked"
        given_up = Failure.unchecked(request.fatal[-1].step, rest)
        return Outcome((*map(excusing_the_host, request.fatal), given_up))

    def run_once(
        self, request: Request, step_count: int, on_step: Callable[[int], None] | None = None
    ) -> Outcome | Death:
        """Runs a binary to its end, or until one of its steps kills the worker."""
        result = self._undisturbed_attempt(request, on_step)
        if isinstance(result, Outcome):
            return _proven(result, step_count)
        if result.step == NO_STEP:
            raise DeviceError(f"the {request.setup.kind} device failed outside any op: {result.cause}")
        return result

    def _undisturbed_attempt(self, request: Request, on_step: Callable[[int], None] | None) -> Outcome | Death:
        """Tries again while the worker is killed from outside, which says nothing about the op that it was on."""
        for _ in range(MAX_OUTSIDE_KILLS):
            result = self._attempt(request, on_step)
            if isinstance(result, Outcome) or not result.from_outside:
                return result
            cause = result.cause
        raise DeviceError(f"{cause} from outside, {MAX_OUTSIDE_KILLS} times; this machine may be short of memory")

    def _attempt(self, request: Request, on_step: Callable[[int], None] | None) -> Outcome | Death:
        """One run. A death is confirmed in a new worker if an earlier program, or a replay, may have done the harm."""
        worker = self.start(request.setup)
        used = worker.setup is not None
        chores = self._chores
        self._chores = []
        try:
            result = worker.run(request, on_step, chores)
        except BaseException:
            self.close()
            raise
        if isinstance(result, Outcome) and result.reusable:
            return result
        self.is_recovering |= isinstance(result, Death)
        _log.debug("the worker is replaced: %r", result)
        self.close()
        if isinstance(result, Outcome) and result.device_error:
            raise DeviceError(result.device_error)
        is_its_own_doing = isinstance(result, Death) and (result.hung or result.refused)
        if isinstance(result, Death) and not is_its_own_doing and request.options.records and not request.fatal:
            return self._attempt(replace(request, options=replace(request.options, records=None)), on_step)
        if used and not is_its_own_doing:
            return self._attempt(request, on_step)
        return result

    def abort(self) -> None:
        self._aborted = True
        if worker := self._worker:
            worker.kill()

    def close(self) -> None:
        worker = self._worker
        self._worker = None
        if worker:
            worker.close()


def _can_serve(worker: Worker, kind: DeviceKind, setup: DeviceSetup | None) -> bool:
    """A worker opens one device in its life."""
    has_opened_another = setup is not None and worker.setup not in (None, setup)
    return worker.kind is kind and worker.build == current_build() and worker.alive and not has_opened_another


def _as_failure(death: Death) -> Failure:
    if death.refused:
        return Failure.unchecked(death.step, f"the simulator refuses it: {death.cause}")
    return Failure(death.step, death.cause, Kind.HANG if death.hung else Kind.CRASH)


def _proven(outcome: Outcome, step_count: int) -> Outcome:
    if outcome.steps_run == step_count:
        return replace(outcome, failures=tuple(map(excusing_the_host, outcome.failures)))
    if outcome.bugs:
        raise InternalError(outcome.bugs[-1])
    raise DeviceError(f"the worker ran {outcome.steps_run} of {step_count} steps, so there is no verdict on the graph")


def submit(binary: bytes, device: DeviceOptions | None = None, options: RunOptions | None = None) -> Run:
    """Run a `.ttnv` binary as the current `DebugEnv` says."""
    with Runtime() as runtime:
        runtime.start()
        target = choose_target(read_ttnv(binary), DebugEnv.get().device_kind, device or DeviceOptions())
        return Run(target, runtime.submit(binary, target, options or RunOptions()))
