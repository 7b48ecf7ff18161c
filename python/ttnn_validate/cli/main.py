"""The one installed command, and its subcommands."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from types import MappingProxyType
from typing import NoReturn

from ..model.errors import ValidationError
from ..reports.terminal import Terminal

_INVALID = 2
_PROGRAMS = MappingProxyType({"opt": "ttmlir-opt", "translate": "ttmlir-translate", "run": "ttrt", "read": "ttrt"})


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = arguments.pop(0) if arguments and arguments[0] in _PROGRAMS else "check"
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    # So that being told to stop unwinds, as Ctrl-C does, and leaves no half-written file.
    signal.signal(signal.SIGTERM, _terminate)
    # A program is many small objects and no cycles, which the collector would walk again and again.
    gc.set_threshold(100_000)
    try:
        return int(importlib.import_module(f"{__package__}.{command}").main(arguments))
    except ValidationError as error:
        Terminal(sys.stderr).message(_PROGRAMS.get(command, "ttnn-validate"), "error", str(error))
        return _INVALID
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        Terminal(sys.stderr).message("ttnn-validate", "error", str(error))
        return _INVALID
    finally:
        # Or Python walks every object several times more as it exits.
        gc.freeze()


def _terminate(number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + number)
