"""The journal as the recorder sees it. A process numbers its calls through, and each journal starts at 0."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..journal import Ended, Entry, Journal, Opened, Refusal
from .contents import UnknownValue
from .sites import Sites

_REFUSED_CALL = "_ttnn_validate_call"
"""The attribute by which an exception is known again, if the script does not catch it."""


class Log:
    """Writes one journal for a script, or one for each test. In between it writes nothing."""

    def __init__(self) -> None:
        self.sites = Sites("")
        self.opened: Opened | None = None
        """The device that is open, of which a later test's journal must tell too."""
        self._journal: Journal | None = None
        self._pid = 0
        self._calls = 0
        self._first_call = 0
        self._last_refusal: int | None = None

    def start(self, journal: Path, script: str) -> None:
        self._journal = Journal(journal)
        self.sites = Sites(script)
        self._pid = os.getpid()
        self._first_call = self._calls
        if self.opened:
            self.tell(self.opened)

    def finish(self, error: BaseException | None, description: str) -> None:
        """`error` is what ended the script, if it did not end well."""
        self.tell(self._ending(error, description) if error else Ended())
        if self._journal:
            self._journal.close()
        self._journal = None

    def next_call(self) -> int:
        self._calls += 1
        return self._calls - 1

    def in_this_journal(self, call: int | None) -> int | None:
        """The call's number there. None for an earlier test's."""
        return None if call is None or call < self._first_call else call - self._first_call

    def tell(self, entry: Entry) -> None:
        """What a forked copy of the script does, or is about an earlier test's call, is left out."""
        if self._journal is None or os.getpid() != self._pid:
            return
        call = getattr(entry, "call", None)
        if not isinstance(call, int):
            self._journal.add(entry)
        elif call >= self._first_call:
            self._journal.add(msgspec.structs.replace(entry, call=call - self._first_call))

    def tell_refusal(self, call: int, refusal: Refusal, error: Exception) -> None:
        self.tell(refusal)
        self._last_refusal = call
        setattr(error, _REFUSED_CALL, call)

    def _ending(self, error: BaseException, description: str) -> Ended:
        chain = list(_causes(error))
        refused = next((getattr(each, _REFUSED_CALL) for each in chain if hasattr(each, _REFUSED_CALL)), None)
        if refused is None and self._last_refusal == self._calls - 1 and isinstance(error, SystemExit):
            # It caught the refusal only to exit.
            refused = self._last_refusal
        return Ended(
            error=description.encode(errors="backslashreplace").decode(),
            site=self.sites.of(error.__traceback__),
            refused_call=self.in_this_journal(refused),
            by_unknown_value=any(isinstance(each, UnknownValue) for each in chain),
        )


def mark_as_the_scripts(error: Exception) -> None:
    """For an exception that is no refusal, and no fault of the recorder's either."""
    setattr(error, _REFUSED_CALL, None)


def is_for_the_script(error: Exception) -> bool:
    return hasattr(error, _REFUSED_CALL) or isinstance(error, UnknownValue)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
