"""Where installations are put together, and how one becomes the current one in a single step.

    simulator -> simulator-parts/set-1      the link that is replaced
    simulator-parts/set-1/                  the libraries, the manifest, and sfpi -> ../sfpi-2/sfpi
    simulator-parts/sfpi-2/sfpi/

An sfpi never moves, since compiled kernels are cached by its path, and one set hands it on to the next.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .base import Listener

SFPI = "sfpi"
_LOCK = "lock"


class Home:
    """The folder of the parts, and the link to the current set of them."""

    def __init__(self, link: Path) -> None:
        self.link = link
        self._parts = link.with_name(f"{link.name}-parts")

    @property
    def current(self) -> Path | None:
        """The set that is installed. A folder that the installer did not make does not count."""
        folder = Path(os.path.realpath(self.link))
        return folder if folder.parent == self._parts.resolve() and folder.is_dir() else None

    @contextlib.contextmanager
    def held(self, listener: Listener) -> Iterator[None]:
        """Keeps other installers waiting. All that is not installed when the block ends is removed."""
        with self._locked(listener):
            try:
                # An installer that was killed may have left the disk full.
                self._sweep()
                yield
            finally:
                self._sweep()
                (self._parts / _LOCK).unlink(missing_ok=True)
                with contextlib.suppress(OSError):
                    self._parts.rmdir()
                    self._parts.parent.rmdir()

    def new_folder(self, purpose: str) -> Path:
        folder = self._parts / f"{purpose}-{secrets.token_hex(4)}"
        folder.mkdir()
        return folder

    def switch_to(self, staged: Path) -> None:
        work = self.new_folder("switch")
        (work / "link").symlink_to(staged.relative_to(self.link.parent))
        is_plain_folder = self.link.is_dir() and not self.link.is_symlink()
        try:
            # No link can replace a folder.
            if is_plain_folder:
                self.link.rename(work / "replaced")
            (work / "link").replace(self.link)
        finally:
            if is_plain_folder and not os.path.lexists(self.link):
                (work / "replaced").rename(self.link)

    def _locked(self, listener: Listener) -> BinaryIO:
        while True:
            self._parts.mkdir(parents=True, exist_ok=True)
            # Whoever held it last removes the file, and perhaps its folder.
            with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as opened:
                lock = opened.enter_context(open(self._parts / _LOCK, "ab"))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    listener.say("waiting for another installer to finish")
                    fcntl.flock(lock, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(lock.fileno()), os.stat(lock.name)):
                    opened.pop_all()
                    return lock

    def _sweep(self) -> None:
        kept = {_LOCK}
        if current := self.current:
            kept |= {current.name, (current / SFPI).resolve().parent.name}
        for entry in self._parts.iterdir():
            if entry.name not in kept:
                shutil.rmtree(entry, ignore_errors=True)
