"""The worker process: takes requests from the runtime, one at a time, until its input ends."""

from __future__ import annotations

import gc
import mmap
import os
import sys
from dataclasses import replace
from itertools import count

from ...binary.reader import read_ttnv
from ...device.environment import DeviceKind
from ...device.live.session import Session
from ...device.messages import Complaint
from ...model.bugs import Bug
from ...model.call_graph import named_functions
from ...model.debugging import start_debug_log_if_asked
from ...model.errors import DeviceError
from ...model.failure import Severity
from ...model.schedule import Schedule
from ...model.scheduler import make_schedule
from ...model.types import Buffer, TensorType
from ..protocol import NO_STEP, POSITION, Outcome, Request
from ..tensor_io import TensorIO
from ..wire import worker_side
from .executor import Executor, Observer
from .memory.leaks import LeakCheck
from .readback import Readback


class Server:
    """Runs one request after another on the device that the first one opened."""

    def __init__(self, position: mmap.mmap) -> None:
        self._position = position
        self._ticks = count(1)
        self._pid = os.getpid()
        self._session: Session | None = None
        self._programs_saw_l1 = False

    def handle(self, request: Request) -> Outcome:
        try:
            return self._handle(request)
        except DeviceError as error:
            return Outcome(device_error=str(error), reusable=False)
        except Exception as error:
            return Outcome(reusable=False, bugs=(Bug.of("the worker", error),))
        finally:
            self._announce(NO_STEP)

    def _handle(self, request: Request) -> Outcome:
        self._session = self._session or Session(request.setup)
        program = read_ttnv(request.binary)
        schedule = make_schedule(
            program, named_functions(program, request.options.functions), request.options.residents
        )
        # Some ops size their buffers by the L1 that is free when their program is first built.
        uses_l1 = any(isinstance(type, TensorType) and type.buffer is Buffer.L1 for type in schedule.types)
        warm = request.options.keep_programs and not uses_l1 and not self._programs_saw_l1
        self._programs_saw_l1 = uses_l1
        if warm:
            outcome = self._run(self._session, schedule, request)
            # Old programs own some memory, which may be what ran out.
            if not any(Complaint.ANY_MEMORY_FULL.is_in(failure.message) for failure in outcome.failures):
                return outcome
        if not self._session.reset():
            return Outcome(reusable=False)
        return self._run(self._session, schedule, request)

    def _run(self, session: Session, schedule: Schedule, request: Request) -> Outcome:
        # Like ttrt, loop with the program cache kept. The first loop that fails is the one reported.
        for _ in range(request.options.loops):
            outcome = self._run_once(session, schedule, request)
            if any(failure.severity is Severity.ERROR for failure in outcome.failures):
                break
        self._announce(NO_STEP)
        return replace(outcome, grid=session.grid)

    def _run_once(self, session: Session, schedule: Schedule, request: Request) -> Outcome:
        if request.options.memory:
            from .memory.measure import measure

            return measure(session, schedule, request, announce=self._announce)
        observers: list[Observer] = []
        if request.options.check_leaks:
            observers.append(LeakCheck())
        readback = Readback(schedule, request.options.exchange or TensorIO(results={}, wanted={}))
        if request.options.exchange:
            observers.append(readback)
        executor = Executor(
            session, schedule, request, announce=self._announce, observers=observers, overrides=readback.overrides
        )
        executor.run(range(len(schedule.steps)))
        return Outcome(
            tuple(executor.failures),
            readings=readback.readings,
            steps_run=executor.steps_run,
            bugs=tuple(executor.bugs),
        )

    def _announce(self, step: int) -> None:
        POSITION.pack_into(self._position, 0, step, next(self._ticks), self._pid)

    def close(self) -> None:
        # A mock holds nothing that the operating system does not take back, and closing it takes time.
        if self._session and self._session.setup.kind is not DeviceKind.MOCK:
            self._session.close()


def serve(format: str, replies: int, position: int) -> None:
    wire = worker_side(format)
    start_debug_log_if_asked()
    server = Server(mmap.mmap(position, POSITION.size))
    with open(replies, "wb") as stream:
        while request := wire.receive(sys.stdin.buffer, Request):
            wire.send(stream, server.handle(request))
            gc.collect()
            gc.freeze()
    server.close()
    os._exit(0)
