"""`--watch`: checks the graphs again whenever one of their files changes."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import watchfiles

from ...model.errors import UsageError, ValidationError
from ...model.installation import file_stamps
from ...reports.terminal import Terminal
from ...validation.batch import Engines
from ...validation.inputs.sources import STANDARD_INPUT
from ...validation.options import Options
from .planning import files_read, plan_for
from .rounds import Rounds

_QUIET_MILLISECONDS = 20
"""A compiler has finished writing once nothing has changed for this long. If it has not, another round follows."""
_POLL_MILLISECONDS = 1000
"""For the changes that give no event, as on a network's file system or in a folder that was made anew."""


def watch(args: argparse.Namespace, options: Options, check: Callable[[Rounds], object]) -> NoReturn:
    """Ends only with a signal, or if the first round finds fault with the command itself."""
    _check_flags(args)
    errors = Terminal(sys.stderr)
    with Engines() as engines:
        rounds = Rounds(engines)
        stamps = file_stamps(_watched_files(args, options))
        check(rounds)
        while True:
            sys.stdout.flush()
            errors.message("ttnn-validate", "note", "watching for changes; Ctrl-C ends it")
            stamps = _next_change(args, options, stamps)
            try:
                check(rounds)
            except ValidationError as error:
                errors.message("ttnn-validate", "error", str(error))


def _check_flags(args: argparse.Namespace) -> None:
    for flag, value in {"--python": args.python, "--scheduler": args.scheduler}.items():
        if value is not None:
            raise UsageError(f"--watch cannot be combined with {flag}")
    for path in args.files:
        is_special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
        if path == STANDARD_INPUT or is_special:
            raise UsageError(f"{path}: --watch takes files and folders, which can be read again")
        for flag, output in {"--fix": args.fix, "--repro": args.repro}.items():
            if output and os.path.isdir(path) and Path(output).resolve().is_relative_to(Path(path).resolve()):
                raise UsageError(f"{output}: {flag} would write graphs into {path}, which is watched")


def _watched_files(args: argparse.Namespace, options: Options) -> list[Path]:
    paths = [*args.files, *filter(None, [args.compare])]
    # Handlers are imported once, so a change in their source could have no effect.
    plan = plan_for(paths, replace(options, handlers=()), one_device=False)
    files = [*files_read(plan), *filter(None, [args.baseline])]
    # A folder's own stamp would change with each report that is written into it.
    return [Path(file) for file in files if not os.path.isdir(file)]


def _next_change(args: argparse.Namespace, options: Options, stamps: bytes) -> bytes:
    """Waits until the files' stamps differ from these, and returns the new ones."""
    named = [Path(path) for path in args.files]
    # A file that is replaced is a new file, so it is its folder that must be watched.
    folders = {*named, *(path.absolute().parent for path in [*named, *_watched_files(args, options)])}
    events = watchfiles.watch(
        *filter(Path.is_dir, folders),
        watch_filter=None,
        recursive=False,
        step=_QUIET_MILLISECONDS,
        rust_timeout=_POLL_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(events):
        while (now := file_stamps(_watched_files(args, options))) == stamps:
            # A folder can go between our look at it and the watcher's.
            with suppress(FileNotFoundError):
                if next(events, None) is None:
                    time.sleep(_POLL_MILLISECONDS / 1000)
    return now
