"""The runtime's handle on one worker process."""

from __future__ import annotations

import contextlib
import mmap
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..device.environment import DeviceKind, make_scratch, prepare
from ..device.target import Setup
from .protocol import NO_STEP, POSITION, Outcome, Request, receive, send

_POLL_SECONDS = 0.1
_START_SECONDS = 600.0
_CLOSE_SECONDS = 60.0
_PACKAGE_ROOT = str(Path(__file__).parents[2])
_BOOT = f"import sys; sys.path.append({_PACKAGE_ROOT!r}); from ttnn_validate.runtime.boot import boot; boot()"


@dataclass(frozen=True, slots=True)
class Death:
    step: int
    hung: bool
    cause: str


class Worker:
    """It starts importing TT-NN at once, while the caller is still parsing."""

    def __init__(self, kind: DeviceKind) -> None:
        self.kind = kind
        self.setup: Setup | None = None
        with contextlib.ExitStack() as resources:
            self._scratch = make_scratch()
            resources.callback(shutil.rmtree, self._scratch, ignore_errors=True)
            environment = prepare(kind, self._scratch)
            shared, (replies, reply_end) = os.memfd_create("position"), os.pipe()
            self._replies = resources.enter_context(open(replies, "rb"))
            lifeline_end, lifeline = os.pipe()
            self._lifeline = resources.enter_context(open(lifeline, "wb"))
            passed = (lifeline_end, reply_end, shared)
            os.write(shared, POSITION.pack(NO_STEP, 0))
            self._position = resources.enter_context(mmap.mmap(shared, POSITION.size))
            try:
                with open(self._scratch / "log", "wb") as log:
                    self._process = subprocess.Popen(
                        [sys.executable, "-c", _BOOT, *map(str, passed)],
                        stdin=subprocess.PIPE,
                        stdout=log,
                        stderr=log,
                        env=environment,
                        cwd=self._scratch,
                        pass_fds=passed,
                        # Ctrl-C is for the runtime, which then stops the worker in order.
                        start_new_session=True,
                    )
            finally:
                for descriptor in passed:
                    os.close(descriptor)
            self._resources = resources.pop_all()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, request: Request, on_step: Callable[[int], None] | None = None) -> Outcome | Death:
        assert self._process.stdin
        self.setup = request.setup
        with contextlib.suppress(BrokenPipeError):
            send(self._process.stdin, request)
        last, since = None, time.monotonic()
        while not select.select([self._replies], [], [], _POLL_SECONDS)[0]:
            position = POSITION.unpack_from(self._position)
            limit = _START_SECONDS if position[0] == NO_STEP else request.options.op_timeout
            if position != last:
                last, since = position, time.monotonic()
                if on_step and position[0] != NO_STEP:
                    on_step(position[0])
            elif time.monotonic() - since > limit:
                return Death(position[0], True, f"TT-NN did not return within {limit:g} seconds")
        return receive(self._replies, Outcome) or self._death()

    def _death(self) -> Death:
        status, step = self._process.wait(), POSITION.unpack_from(self._position)[0]
        killer = next((known for known in signal.Signals if status in (128 + known, -known)), None)
        if killer:
            cause = f"TT-NN was killed by {killer.name} ({signal.strsignal(killer)})"
        else:
            cause = f"TT-NN ended the process with status {status}"
        last_words = (self._scratch / "log").read_text(errors="replace").strip().splitlines()[-1:]
        if last_words and (step == NO_STEP or killer in (None, signal.SIGABRT)):
            cause += f": {last_words[0].strip()[:500]}"
        return Death(step, False, cause)

    def kill(self) -> None:
        """Safe from any thread. Whoever is waiting for the worker sees it die."""
        self._lifeline.close()

    def close(self) -> None:
        assert self._process.stdin
        with self._resources:
            try:
                idle = POSITION.unpack_from(self._position)[0] == NO_STEP
                if self.kind is not DeviceKind.MOCK and idle:
                    # A real device must be closed in order.
                    with contextlib.suppress(subprocess.TimeoutExpired, BrokenPipeError):
                        self._process.stdin.close()
                        self._process.wait(_CLOSE_SECONDS)
            finally:
                self.kill()
                self._process.wait()
                with contextlib.suppress(BrokenPipeError):
                    self._process.stdin.close()
