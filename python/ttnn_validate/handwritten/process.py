"""Starts a script's process, and watches it from outside."""

from __future__ import annotations

import ctypes
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..runtime.machine import OWN_SIGNALS
from .journal import Pulse
from .settings import Settings

JOURNAL = "journal"
SETTINGS = "settings"
POLL_SECONDS = 0.1
_SET_PARENT_DEATH_SIGNAL = 1
_START = "import sys; sys.path.pop(0); from ttnn_validate.handwritten.live.main import main; main()"


@dataclass(frozen=True, slots=True)
class Exit:
    """How a process ended. A negative status is a signal."""

    status: int = 0
    hung: bool = False

    @property
    def crashed(self) -> bool:
        return -self.status in OWN_SIGNALS


def run_script(
    script: str, arguments: Sequence[str], settings: Settings, environment: Mapping[str, str], *, quiet_stdout: bool
) -> Exit:
    """With `quiet_stdout`, what the script prints goes to standard error, since a report takes standard output."""
    Path(settings.folder, SETTINGS).write_bytes(msgspec.msgpack.encode(settings))
    command = [sys.executable, "-c", _START, settings.folder, script, *arguments]
    with subprocess.Popen(command, env=environment, stdout=sys.stderr if quiet_stdout else None) as process:

        def has_ended() -> bool:
            try:
                process.wait(POLL_SECONDS)
            except subprocess.TimeoutExpired:
                return False
            return True

        try:
            return Exit(hung=True) if hangs(has_ended, settings) else Exit(process.returncode)
        finally:
            process.kill()


def hangs(has_ended: Callable[[], bool], settings: Settings) -> bool:
    """Waits. `has_ended` takes a moment to answer. Only one call of TT-NN can be too long, and never the script."""
    pulse = Pulse(Path(settings.folder))
    last_ticks = None
    since = 0.0
    while not has_ended():
        if pulse.ticks != last_ticks:
            last_ticks, since = pulse.ticks, time.monotonic()
        elif last_ticks % 2 and time.monotonic() - since > settings.op_timeout:
            return True
    return False


def become_expendable() -> None:
    """For a script's process: it ends with its parent, and a crash leaves no core file."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
