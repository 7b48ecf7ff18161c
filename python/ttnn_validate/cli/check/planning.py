"""From the paths on the command line to the graphs that are to be checked."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.errors import InputError
from ...validation.inputs.sources import STANDARD_INPUT, Source, find_sources
from ...validation.options import Options, PathLike, input_files
from ...validation.tasks import Plan, make_plan


def plan_for(paths: Sequence[str], options: Options, *, one_device: bool) -> Plan:
    plan = make_plan([_readable_again(source) for source in find_sources(paths)], options)
    if not one_device:
        return plan
    from ...validation.one_device import on_one_device

    return replace(plan, tasks=on_one_device(plan.tasks))


def files_read(plan: Plan) -> Iterator[PathLike]:
    """What no output may replace."""
    for task in plan.tasks:
        yield task.source.name
        yield from input_files(task.options)
    for report in plan.other_stages:
        yield report.file


def _readable_again(source: Source) -> Source:
    """A pipe can be read only once, and some outputs read the graph again."""
    if source.in_folder:
        return source
    if source.name != STANDARD_INPUT and (os.path.isfile(source.name) or not os.path.exists(source.name)):
        return source
    try:
        return Source(source.name, source.read())
    except InputError as error:
        if os.path.isdir(source.name):
            return source
        raise InputError(f"{source.name}: {error}") from None
