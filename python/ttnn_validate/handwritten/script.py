"""Checks one script from start to end."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence

from ..device.environment import make_scratch, remove_scratch
from ..model.errors import InputError
from ..model.report import Report
from ..validation.inputs.sources import read_bytes
from ..validation.options import Options
from ..validation.tasks import Task
from .process import JOURNAL, run_script
from .report import Run, check_run
from .settings import require_suitable, set_up


def check_script(script: str, arguments: Sequence[str], options: Options, *, quiet_stdout: bool) -> tuple[Task, Report]:
    require_suitable(options)
    source = read_source(script)
    folder = make_scratch()
    try:
        settings, environment = set_up(folder, options)
        exit = run_script(script, arguments, settings, environment, quiet_stdout=quiet_stdout)
        run = Run(name=script, source=source, journal=folder / JOURNAL, exit=exit, settings=settings)
        return check_run(run, options)
    finally:
        remove_scratch(folder)


def read_source(script: str) -> str:
    try:
        return importlib.util.decode_source(read_bytes(script))
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{script}: it is not Python: {error}") from None
