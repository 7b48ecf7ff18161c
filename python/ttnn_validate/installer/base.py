"""How the installer tells its caller of progress and of failure."""

from __future__ import annotations

from typing import Protocol

from ..model.errors import ValidationError


class InstallError(ValidationError):
    """Nothing was installed. An earlier installation is as it was."""


class Listener(Protocol):
    """Shows the user what the installer is doing."""

    def say(self, text: str) -> None:
        """One line for the user."""

    def progress(self, label: str, done: int, total: int) -> None:
        """How far a long step is."""
