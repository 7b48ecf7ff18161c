"""The start of a worker: a small supervisor, and under it the process that imports TT-NN.

The supervisor holds one end of a lifeline. When the runtime writes to the other, or lets go of it by being killed, it
stops the worker, which may be stuck inside TT-NN, and removes its folder.
"""

import contextlib
import gc
import os
import resource
import select
import shutil
import signal
import sys
from typing import NoReturn

_CHIP_NUMBERS_OF_A_PROCESS = 32


def boot() -> None:
    format, *descriptors = sys.argv[1:]
    lifeline, replies, position = map(int, descriptors)
    # Crashes are expected here, and are findings. A core file would be litter.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    heartbeat, held_by_worker = os.pipe()
    if worker := os.fork():
        os.close(held_by_worker)
        os.close(replies)
        _supervise(worker, heartbeat, lifeline)
    # Its own group, so that its kernel compilers can be stopped with it.
    os.setpgid(0, 0)
    # Where torch is installed, TT-NN would spend seconds on importing it, for a tracer that is not used.
    sys.modules["torch"] = None  # type: ignore[assignment]
    # Imports make many objects and no garbage. The server collects between programs.
    gc.disable()
    from .serve import serve

    serve(format, replies, position)


def simulators_lock(pid: int) -> str:
    """The driver numbers a simulated chip after its process, and never removes the lock that it makes for it."""
    return f"/dev/shm/TT_UMD_LOCK.ARC_MSG_{pid * _CHIP_NUMBERS_OF_A_PROCESS}_PCIe"


def _supervise(worker: int, heartbeat: int, lifeline: int) -> NoReturn:
    os.close(sys.stdin.fileno())
    watcher = select.poll()
    watcher.register(heartbeat, select.POLLHUP)
    watcher.register(lifeline, select.POLLIN | select.POLLHUP)
    folder = os.getcwd()
    abandoned = lifeline in dict(watcher.poll())
    if abandoned:
        os.kill(worker, signal.SIGKILL)
        # Most of the folder can go while the kernel is still taking the worker's memory back.
        shutil.rmtree(folder, ignore_errors=True)
    status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    with contextlib.suppress(ProcessLookupError):
        os.killpg(worker, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.unlink(simulators_lock(worker))
    if abandoned:
        shutil.rmtree(folder, ignore_errors=True)
    # As a shell reports a signal.
    os._exit(status if status >= 0 else 128 - status)
