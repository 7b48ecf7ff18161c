"""A progress bar for long work, on a terminal only."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

_QUIET_SECONDS = 0.7


class ProgressBar:
    """A bar that appears once the work has taken a while, and leaves nothing on the screen."""

    def __init__(self, label: str, wanted: bool = True) -> None:
        self._label = label
        self._start = time.monotonic()
        self._wanted = wanted and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._bar: Any = None

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, done: int, total: int) -> None:
        if not self._wanted or time.monotonic() - self._start < _QUIET_SECONDS:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = (BarColumn(), MofNCompleteColumn(), self._label)
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._bar.add_task("")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def clear(self) -> None:
        """Call it before writing to the terminal. The next update brings the bar back."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
