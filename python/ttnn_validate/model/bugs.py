"""Exceptions in this tool's own code. They are recorded, and never taken for a verdict on the graph."""

from __future__ import annotations

import logging
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .errors import ValidationError

RAISE_VARIABLE = "TTNN_VALIDATE_RAISE"
"""Set in the tests, so that a bug cannot hide in a report."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Bug:
    """One such exception."""

    where: str
    """The part that raised it, in words: `the handler BufferClash`."""
    message: str
    traceback: str

    @staticmethod
    def of(where: str, error: BaseException) -> Bug:
        first_line = str(error).partition("\n")[0]
        return Bug(where, f"{type(error).__name__}: {first_line}", "".join(traceback.format_exception(error)))

    def __str__(self) -> str:
        return f"{self.where} failed, which is a bug in ttnn-validate ({self.message}); --debug shows where"


class InternalError(ValidationError):
    """A bug left no verdict at all."""

    def __init__(self, bug: Bug) -> None:
        super().__init__(str(bug))
        self.bug = bug


class BugLog:
    """The bugs of one validation, each once."""

    def __init__(self) -> None:
        self.bugs: list[Bug] = []

    def add(self, bug: Bug) -> None:
        if bug not in self.bugs:
            _log.debug("%s failed:\n%s", bug.where, bug.traceback)
            self.bugs.append(bug)

    @contextmanager
    def catching(self, where: str) -> Iterator[None]:
        """Records what the block raises, and goes on after it. An error that is meant for the user passes through."""
        try:
            yield
        except ValidationError:
            raise
        except Exception as error:
            self.add(Bug.of(where, error))

    def raise_if_asked(self) -> None:
        if self.bugs and os.environ.get(RAISE_VARIABLE):
            raise AssertionError("\n".join(f"{bug.where} failed:\n{bug.traceback}" for bug in self.bugs))
