"""Runs a flatbuffer to its end, through any number of crashes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import TracebackType

from ..binary.reader import read_ttnv
from ..device.target import DeviceOptions, Setup, Target, choose_target
from ..model.errors import DeviceError
from ..model.failure import Failure, Kind, Severity
from .debug_env import DebugEnv
from .protocol import NO_STEP, Outcome, Request, RunOptions
from .worker import Death, Worker

MAX_DEATHS = 16
"""Each costs a new worker and a replay from the start."""


@dataclass(frozen=True, slots=True)
class Run:
    target: Target
    outcome: Outcome


class Runtime:
    """Keeps a worker warm from one program to the next. For one thread at a time; `abort` is for any."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._aborted = False

    def __enter__(self) -> Runtime:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def start(self, setup: Setup | None = None) -> Worker:
        """A worker for the current `DebugEnv`. Call it early, and TT-NN is imported by the time it is needed."""
        if self._aborted:
            raise DeviceError("the run was interrupted")
        kind, worker = DebugEnv.get().device_kind, self._worker
        if worker and (worker.kind is not kind or not worker.alive or (setup and worker.setup not in (None, setup))):
            self.close()
        self._worker = self._worker or Worker(kind)
        return self._worker

    def submit(
        self, binary: bytes, target: Target, options: RunOptions, on_step: Callable[[int], None] | None = None
    ) -> Outcome:
        request = Request(binary, DebugEnv.get(), target.setup, options)
        while len(request.fatal) < MAX_DEATHS:
            result = self._attempt(request, on_step)
            if isinstance(result, Outcome):
                return result
            if result.step == NO_STEP:
                raise DeviceError(f"the {target.setup.kind} device failed outside any op: {result.cause}")
            fatal = Failure(result.step, result.cause, Kind.HANG if result.hung else Kind.CRASH)
            request = replace(request, fatal=(*request.fatal, fatal))
        rest = f"after {MAX_DEATHS} crashes the run was given up, and no other op counts as checked"
        return Outcome((*request.fatal, Failure(request.fatal[-1].step, rest, Kind.UNCHECKED, Severity.WARNING)))

    def _attempt(self, request: Request, on_step: Callable[[int], None] | None) -> Outcome | Death:
        """Only a new worker's word is taken for a death, since an earlier program may have harmed a used one."""
        worker = self.start(request.setup)
        used = worker.setup is not None
        try:
            result = worker.run(request, on_step)
        except BaseException:
            self.close()
            raise
        if isinstance(result, Outcome) and result.reusable:
            return result
        self.close()
        if isinstance(result, Outcome) and result.device_error:
            raise DeviceError(result.device_error)
        hung = isinstance(result, Death) and result.hung
        return self._attempt(request, on_step) if used and not hung else result

    def abort(self) -> None:
        self._aborted = True
        if worker := self._worker:
            worker.kill()

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


def submit(binary: bytes, device: DeviceOptions | None = None, options: RunOptions | None = None) -> Run:
    """Run a `.ttnv` binary as the current `DebugEnv` says."""
    with Runtime() as runtime:
        runtime.start()
        target = choose_target(read_ttnv(binary), DebugEnv.get().device_kind, device or DeviceOptions())
        return Run(target, runtime.submit(binary, target, options or RunOptions()))
