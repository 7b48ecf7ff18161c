"""The runtime's handle on one worker process."""

from __future__ import annotations

import contextlib
import logging
import mmap
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..device.builds import current_build
from ..device.environment import DeviceKind, make_scratch, prepare, remove_scratch
from ..device.kernel_cache import kernels_in_use
from ..device.messages import simulator_refusal
from ..device.target import DeviceSetup
from ..model.debugging import DEBUG_VARIABLE, is_debugging
from ..model.errors import DeviceError
from .machine import OWN_SIGNALS, require_sound_machine
from .protocol import NO_STEP, POSITION, Outcome, Request
from .wire import JSON, MSGPACK, runtime_side

_POLL_SECONDS = 0.1
_START_SECONDS = 600.0
_CLOSE_SECONDS = 60.0
_IDLE_TIME_COUNTS = 0.1
_PACKAGE = Path(__file__).parents[1]
_BOOT = "import sys; sys.path.append(sys.argv.pop()); from ttnn_validate.runtime.worker.boot import boot; boot()"


Chore = Callable[[], object]
"""Work for this process, while it would only wait for the worker."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Death:
    """How a worker ended, or hung, before it could answer."""

    step: int
    hung: bool
    cause: str
    from_outside: bool = False
    refused: bool = False
    """The simulator ended the process, over something that it does not simulate."""


class Worker:
    """One worker process. It starts importing TT-NN at once, while the caller is still parsing."""

    def __init__(self, kind: DeviceKind, variables: Mapping[str, str] | None = None) -> None:
        """`variables` are defaults for its environment."""
        self.kind = kind
        self.build = current_build()
        self.setup: DeviceSetup | None = None
        self._format = JSON if self.build.is_foreign else MSGPACK
        self._owner = os.getpid()
        try:
            with contextlib.ExitStack() as resources:
                self._start(resources, variables or {})
                self._resources = resources.pop_all()
        except OSError as error:
            raise DeviceError(f"cannot start TT-NN's process: {error}") from None
        _log.debug("started a %s worker, whose log is %s", kind, self._log_path)

    def _start(self, resources: contextlib.ExitStack, variables: Mapping[str, str]) -> None:
        # For each model, a mock makes thousands of tiny files that stand for kernels.
        self._scratch = make_scratch(prefers_memory=self.kind is DeviceKind.MOCK)
        resources.callback(remove_scratch, self._scratch)
        if self.kind is DeviceKind.SIMULATOR:
            resources.enter_context(kernels_in_use())
        environment = {**variables, **prepare(self.kind, self._scratch)}
        self._log_path = self._scratch / "log"
        if is_debugging():
            environment.update({DEBUG_VARIABLE: "1", "TT_LOGGER_LEVEL": "info"})
            self._log_path = Path(tempfile.gettempdir(), f"{self._scratch.name}.log")
        with contextlib.ExitStack() as far_ends:
            shared = os.memfd_create("position")
            far_ends.callback(os.close, shared)
            os.write(shared, POSITION.pack(NO_STEP, 0, 0))
            self._position = resources.enter_context(mmap.mmap(shared, POSITION.size))
            replies, reply_end = os.pipe()
            far_ends.callback(os.close, reply_end)
            self._replies = resources.enter_context(open(replies, "rb"))
            lifeline_end, lifeline = os.pipe()
            far_ends.callback(os.close, lifeline_end)
            self._lifeline = resources.enter_context(open(lifeline, "wb", buffering=0))
            log = far_ends.enter_context(open(self._log_path, "xb"))
            passed = (lifeline_end, reply_end, shared)
            self._process = subprocess.Popen(
                self._command(passed),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
                cwd=self._scratch,
                pass_fds=passed,
                # Ctrl-C is for the runtime, which then stops the worker in order.
                start_new_session=True,
            )

    def _command(self, descriptors: tuple[int, ...]) -> list[str]:
        python = [self.build.python]
        imports = _PACKAGE.parent
        if self.build.is_foreign:
            # It gets this package alone. What lies beside it was built for our Python, and has our TT-NN.
            imports = self._scratch / "imports"
            imports.mkdir()
            (imports / _PACKAGE.name).symlink_to(_PACKAGE)
            # It writes no bytecode into that package.
            python.append("-B")
        return [*python, "-c", _BOOT, self._format, *map(str, descriptors), str(imports)]

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(
        self, request: Request, on_step: Callable[[int], None] | None = None, chores: Sequence[Chore] = ()
    ) -> Outcome | Death:
        """Raises `DeviceError` if the machine, and not the graph, may be why something failed."""
        self._send(request)
        for chore in chores:
            chore()
        result = self._await_answer(request, on_step)
        messages = dict.fromkeys(_foreign_messages(result))
        require_sound_machine(messages, self._scratch, is_mock=self.kind is DeviceKind.MOCK)
        return result

    def _send(self, request: Request) -> None:
        assert self._process.stdin
        self.setup = request.setup
        with contextlib.suppress(BrokenPipeError):
            runtime_side(self._format).send(self._process.stdin, request)

    def _await_answer(self, request: Request, on_step: Callable[[int], None] | None) -> Outcome | Death:
        """Watches the worker's position until it answers, dies or hangs."""
        last_position = None
        last_moved = 0.0
        while not select.select([self._replies], [], [], _POLL_SECONDS)[0]:
            position = POSITION.unpack_from(self._position)
            step, _, pid = position
            limit = _START_SECONDS if step == NO_STEP else request.options.op_timeout
            now = self._clock(pid)
            if position != last_position:
                last_position = position
                last_moved = now
                if on_step and step != NO_STEP:
                    on_step(step)
            elif now - last_moved > limit:
                return Death(step, hung=True, cause=f"TT-NN did not return within {limit:g} seconds")
        return runtime_side(self._format).receive(self._replies, Outcome) or self._death()

    def _clock(self, pid: int) -> float:
        """Seconds. A simulator is timed by its own work, so that compiling and a busy machine make no op hang."""
        if self.kind is not DeviceKind.SIMULATOR or not pid:
            return time.monotonic()
        return _processor_seconds(pid) + time.monotonic() * _IDLE_TIME_COUNTS

    def _current_step(self) -> int:
        return int(POSITION.unpack_from(self._position)[0])

    def _death(self) -> Death:
        status = self._process.wait()
        step = self._current_step()
        refusal = simulator_refusal(self._output()) if self.kind is DeviceKind.SIMULATOR else None
        if refusal:
            return Death(step, hung=False, cause=refusal, refused=True)
        killer = next((known for known in signal.Signals if status in (128 + known, -known)), None)
        if killer:
            cause = f"TT-NN was killed by {killer.name} ({signal.strsignal(killer)})"
        else:
            cause = f"TT-NN ended the process with status {status}"
        if killer and killer not in OWN_SIGNALS:
            return Death(step, hung=False, cause=cause, from_outside=True)
        if step == NO_STEP or killer in (None, signal.SIGABRT):
            cause += self._last_words()
        return Death(step, hung=False, cause=cause)

    def _last_words(self) -> str:
        lines = self._output().strip().splitlines()
        return f": {lines[-1].strip()[:500]}" if lines else ""

    def _output(self) -> str:
        try:
            return self._log_path.read_text(errors="replace")
        except OSError:
            return ""

    def kill(self) -> None:
        """Stops the worker, from any thread. Whoever is waiting for the worker sees it die."""
        # Closing the lifeline is not enough: a child that this process forked holds it too.
        with contextlib.suppress(OSError, ValueError):
            self._lifeline.write(b"\0")

    def close(self) -> None:
        if os.getpid() != self._owner:
            # This is a forked copy, and the worker is still the parent's.
            return
        assert self._process.stdin
        with self._resources:
            try:
                idle = self._current_step() == NO_STEP
                if self.kind is DeviceKind.SILICON and idle:
                    # A card must be closed in order.
                    with contextlib.suppress(subprocess.TimeoutExpired, BrokenPipeError):
                        self._process.stdin.close()
                        self._process.wait(_CLOSE_SECONDS)
            finally:
                self.kill()
                self._process.wait()
                with contextlib.suppress(BrokenPipeError):
                    self._process.stdin.close()


def _processor_seconds(pid: int) -> float:
    """The time for which a process has run, without its children. 0 once it is gone."""
    try:
        after_its_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2]
    except OSError:
        return 0.0
    user_ticks, system_ticks = after_its_name.split()[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def _foreign_messages(result: Outcome | Death) -> Iterator[str]:
    """What TT-NN or Python said in a run, as opposed to what the executor found by itself."""
    if isinstance(result, Death):
        if not result.from_outside:
            yield result.cause
        return
    for failure in result.failures:
        if failure.kind is None:
            yield failure.message
    for bug in result.bugs:
        yield bug.message
    if result.device_error:
        yield result.device_error
