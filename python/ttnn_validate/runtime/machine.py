"""Tells a fault of this machine from TT-NN's verdict on an op."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..device.messages import Complaint, compiler_error
from ..model.errors import DeviceError
from ..model.failure import Failure, Kind, Severity

OWN_SIGNALS = (signal.SIGSEGV, signal.SIGFPE, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP)
"""A process brings these on itself. Any other was sent to it."""

_LONGEST_QUOTE = 300
_ROOM_FOR_A_KERNEL = 1 << 18


def require_sound_machine(messages: Iterable[str], scratch: Path, is_mock: bool) -> None:
    """Raises `DeviceError` if TT-NN's messages, which may say anything then, could come from a lack of resources."""
    for message in messages:
        _require_room(scratch)
        first_line = message.partition("\n")[0][:_LONGEST_QUOTE]
        # A mock's compiler cannot fail by itself, and what TT-NN says of a graph names none of our files.
        about_our_files = is_mock and (Complaint.KERNEL_BUILD.is_in(message) or str(scratch) in message)
        if about_our_files or Complaint.HOST_RESOURCE.is_in(message):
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
    """An op is unchecked if this machine has too little memory for it, or a compiler that cannot build it."""
    if lacks_host_memory(failure):
        message = f"this machine has too little memory to run it ({failure.message})"
    elif Complaint.KERNEL_BUILD.is_in(failure.message) and Complaint.TOOLCHAIN.is_in(failure.message):
        cause = compiler_error(failure.message) or failure.message.splitlines()[-1][:_LONGEST_QUOTE]
        message = f"this machine's sfpi is broken, or is not the release that ttnn names ({cause})"
    else:
        return failure
    return replace(failure, message=message, kind=Kind.UNCHECKED, severity=Severity.WARNING)


def lacks_host_memory(failure: Failure) -> bool:
    return Complaint.HOST_MEMORY_FULL.is_in(failure.message)
