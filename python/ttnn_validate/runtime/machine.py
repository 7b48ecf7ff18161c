"""Tells a fault of this machine from TT-NN's verdict on an op."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..model.errors import DeviceError
from ..model.failure import Failure, Kind, Severity

OWN_SIGNALS = (signal.SIGSEGV, signal.SIGFPE, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP)
"""A process brings these on itself. Any other was sent to it."""

_OUT_OF_HOST_MEMORY = ("bad_alloc", "MemoryError", "Cannot allocate memory")
_OUT_OF_ANOTHER_RESOURCE = (
    "No space left",
    "Disk quota",
    "File too large",
    "Too many open",
    "Read-only file system",
    "Resource temporarily",
)
_FAILED_BUILD = "build failed"
_ROOM_FOR_A_KERNEL = 1 << 18


def require_sound_machine(messages: Iterable[str], scratch: Path, is_mock: bool) -> None:
    """Raises `DeviceError` if TT-NN's messages, which may say anything then, could come from a lack of resources."""
    for message in messages:
        _require_room(scratch)
        first_line = message.partition("\n")[0][:300]
        # A mock's compiler cannot fail by itself, and what TT-NN says of a graph names none of our files.
        about_our_files = is_mock and (_FAILED_BUILD in message or str(scratch) in message)
        if about_our_files or any(symptom in message for symptom in _OUT_OF_ANOTHER_RESOURCE):
            if not os.access("/tmp", os.W_OK):
                raise DeviceError("TT-NN needs to write to /tmp, whatever TMPDIR says, and cannot")
            raise DeviceError(f"this machine failed TT-NN, so there is no verdict on the graph: {first_line}")


def _require_room(scratch: Path) -> None:
    probe = scratch / "room"
    try:
        probe.write_bytes(bytes(_ROOM_FOR_A_KERNEL))
        probe.unlink()
    except OSError as error:
        raise DeviceError(
            f"cannot write to the temporary folder {scratch.parent}: {error.strerror}; point TMPDIR at another"
        ) from None


def excusing_the_host(failure: Failure) -> Failure:
    """An op for which this machine has too little memory is unchecked."""
    if not lacks_host_memory(failure):
        return failure
    message = f"this machine has too little memory to run it ({failure.message})"
    return replace(failure, message=message, kind=Kind.UNCHECKED, severity=Severity.WARNING)


def lacks_host_memory(failure: Failure) -> bool:
    return any(symptom in failure.message for symptom in _OUT_OF_HOST_MEMORY)
