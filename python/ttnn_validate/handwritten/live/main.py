"""The process that runs a script. Its arguments are the mock's folder, the script, and the script's own."""

from __future__ import annotations

import atexit
import os
import runpy
import sys
import threading
import traceback
from pathlib import Path

import msgspec

from ..process import JOURNAL, SETTINGS, become_expendable
from ..settings import Settings
from .hooks import install_hooks
from .recorder import Recorder


def main() -> None:
    become_expendable()
    folder, script = Path(sys.argv[1]), sys.argv[2]
    recorder = Recorder(msgspec.msgpack.decode((folder / SETTINGS).read_bytes(), type=Settings))
    install_hooks(recorder)
    recorder.log.start(folder / JOURNAL, script)
    # As `python SCRIPT` would have them.
    del sys.argv[:2]
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))

    error, description = _run(script)
    for thread in threading.enumerate():
        # A pool's idle threads end only as Python shuts down.
        if thread is not threading.current_thread() and not thread.daemon and "ThreadPoolExecutor" not in thread.name:
            thread.join()
    atexit._run_exitfuncs()
    recorder.log.finish(error, description)
    if recorder.computer.simulator:
        recorder.computer.simulator.close()
    sys.stdout.flush()
    sys.stderr.flush()
    # TT-NN can crash as Python shuts down, which would be no fault of the script's.
    os._exit(0)


def _run(script: str) -> tuple[BaseException | None, str]:
    """What ended the script, if it did not end well, and that in words."""
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as exit:
        if exit.code not in (None, 0):
            return exit, f"it exits with status {exit.code}" if isinstance(exit.code, int) else str(exit.code)
    except BaseException as error:
        return error, "".join(traceback.format_exception_only(error)).strip()
    return None, ""
