"""`ttnn-validate --install-simulator`"""

from __future__ import annotations

import sys
from pathlib import Path

from ..installer.install import install
from ..installer.parts import Wish
from ..reports.progress import ProgressBar
from ..reports.terminal import Terminal


def install_simulator(source: str | None, *, reinstall: bool) -> int:
    screen = _Screen()
    try:
        install(Wish(None if source is None else Path(source).absolute(), reinstall), screen)
    finally:
        screen.clear()
    return 0


class _Screen:
    """Lines on standard output, and under them a bar for the step that is running."""

    def __init__(self) -> None:
        self._terminal = Terminal(sys.stdout)
        self._bar: ProgressBar | None = None

    def say(self, text: str) -> None:
        self.clear()
        self._terminal.line(text)

    def progress(self, label: str, done: int, total: int) -> None:
        """Each step begins with a line, which ends the bar of the one before."""
        if self._bar is None:
            self._bar = ProgressBar(label)
        self._bar.update(done, total)

    def clear(self) -> None:
        if self._bar:
            self._bar.clear()
            self._bar = None
