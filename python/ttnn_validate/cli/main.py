"""The one installed command, and its subcommands. Little is imported before Ctrl-C is provided for."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from types import MappingProxyType

from .signals import unwind_on_signals

_PROGRAMS = MappingProxyType({"opt": "ttmlir-opt", "translate": "ttmlir-translate", "run": "ttrt", "read": "ttrt"})
_MODULES = MappingProxyType(
    {
        "check": ".check.command",
        "opt": ".opt.command",
        "run": ".run.command",
        "translate": ".translate",
        "read": ".read",
    }
)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _fill_closed_streams()
        unwind_on_signals()
        # A program is many small objects and no cycles, which the collector would walk again and again.
        gc.set_threshold(100_000)
        return _run(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        # Or Python walks every object several times more as it exits.
        gc.freeze()


def _fill_closed_streams() -> None:
    """Opens the null device for each closed stream, whose number the next file to be opened would take."""
    if sys.stdin is None:
        os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115


def _run(arguments: list[str]) -> int:
    from ..model.bugs import Bug, BugLog
    from ..model.debugging import start_debug_log_if_asked
    from ..model.errors import ValidationError
    from ..model.report import Verdict
    from ..reports.terminal import Terminal
    from .status import EXIT_STATUS

    command = "check"
    if arguments and arguments[0] in _PROGRAMS:
        command = arguments.pop(0)
    start_debug_log_if_asked()
    try:
        return int(importlib.import_module(_MODULES[command], __package__).main(arguments))
    except ValidationError as error:
        cause = str(error)
    except MemoryError:
        cause = "this machine is out of memory"
    except OSError as error:
        _drop_standard_output()
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        cause = str(error)
    except Exception as error:
        # Python's own status for this is 1, which would read as a graph that fails.
        bug = Bug.of("the command", error)
        log = BugLog()
        log.add(bug)
        log.raise_if_asked()
        cause = str(bug)
    Terminal(sys.stderr).message(_PROGRAMS.get(command, "ttnn-validate"), "error", cause)
    return EXIT_STATUS[Verdict.INVALID]


def _drop_standard_output() -> None:
    """Sends it to the null device, since Python flushes it once more as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
