"""Ctrl-C and SIGTERM unwind the command, so that they leave no traceback, no worker and no half-written file."""

from __future__ import annotations

import signal
from types import FrameType

_RETRY_SECONDS = 0.02


def unwind_on_signals() -> None:
    signal.signal(signal.SIGTERM, _stop)
    # A shell ignores SIGINT in what it starts in the background.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _stop)
    # The launcher holds it back while Python starts.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _stop(number: int, frame: FrameType | None) -> None:
    if _is_importing(frame):
        # A compiled module would swallow the exception, or turn it into another.
        signal.signal(signal.SIGALRM, lambda _, later_frame: _stop(number, later_frame))
        signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
    elif number == signal.SIGINT:
        raise KeyboardInterrupt
    else:
        raise SystemExit(128 + number)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
