"""The worker process: takes requests from the runtime, one at a time, until its input ends."""

from __future__ import annotations

import gc
import mmap
import os
import sys
from functools import partial
from itertools import count

from ...binary.reader import read_ttnv
from ...device.environment import DeviceKind
from ...device.live.session import Session
from ...device.messages import Complaint
from ...model.bugs import Bug
from ...model.call_graph import named_functions
from ...model.debugging import start_debug_log_if_asked
from ...model.errors import DeviceError
from ...model.schedule import Schedule
from ...model.scheduler import make_schedule
from ...model.types import Buffer, TensorType
from ..protocol import NO_STEP, POSITION, Outcome, Request
from ..wire import Wire, worker_side
from .assignment import Assignment
from .loops import run_loops
from .records.library import Library
from .records.running import run_with_records


class Server:
    """Runs one request after another on the device that the first one opened."""

    def __init__(self, position: mmap.mmap, wire: Wire) -> None:
        self._position = position
        self._wire = wire
        self._ticks = count(1)
        self._pid = os.getpid()
        self._session: Session | None = None
        self._library: Library | None = None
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
        assignment = Assignment(session=self._session, schedule=schedule, request=request, announce=self._announce)
        run = partial(run_loops, assignment)
        library = self._library_for(request, schedule)
        if request.options.rehearsed:
            from .records.rehearsal import rehearse

            if library:
                rehearse(assignment, library)
            return Outcome(reusable=False)
        if library:
            return run_with_records(self._session, library, run)
        if warm:
            outcome = run(None)
            # Old programs own some memory, which may be what ran out.
            if not any(Complaint.ANY_MEMORY_FULL.is_in(failure.message) for failure in outcome.failures):
                return outcome
        return run(None) if self._session.reset() else Outcome(reusable=False)

    def _library_for(self, request: Request, schedule: Schedule) -> Library | None:
        options = request.options
        if not options.records or not request.may_replay(schedule):
            return None
        if self._library is None or self._library.place != options.records:
            self._library = Library(options.records, request.setup, self._wire)
        return self._library

    def _announce(self, step: int) -> None:
        POSITION.pack_into(self._position, 0, step, next(self._ticks), self._pid)

    def close(self) -> None:
        # A mock holds nothing that the operating system does not take back, and closing it takes time.
        if self._session and self._session.setup.kind is not DeviceKind.MOCK:
            self._session.close()


def serve(format: str, replies: int, position: int) -> None:
    wire = worker_side(format)
    start_debug_log_if_asked()
    server = Server(mmap.mmap(position, POSITION.size), wire)
    with open(replies, "wb") as stream:
        while request := wire.receive(sys.stdin.buffer, Request):
            wire.send(stream, server.handle(request))
            gc.collect()
            gc.freeze()
    server.close()
    os._exit(0)
