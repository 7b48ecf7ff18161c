"""`ttnn-validate FILE --choose-formats OUT.json`. The search is imported only if it is asked for."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...model.errors import UsageError
from ...model.files import array_files
from ...model.report import Report
from ...reports.outputs import Outputs
from ...reports.progress import ProgressBar
from ...reports.terminal import Terminal
from ...validation.batch import Reports
from ...validation.tasks import Task

_FOR_THE_GRAPH_AS_IT_IS = (
    "fix",
    "repro",
    "emit_script",
    "visualizer",
    "baseline",
    "compare",
    "one_device",
    "scheduler",
)
_FILES_WRITTEN = ("choose_formats", "json", "html", "junit", "sarif")


def check_format_flags(args: argparse.Namespace) -> None:
    if args.choose_formats is None:
        if args.holdout is not None:
            raise UsageError("--holdout needs --choose-formats")
        return
    for name in _FOR_THE_GRAPH_AS_IT_IS:
        if getattr(args, name):
            raise UsageError(f"--choose-formats cannot be combined with --{name.replace('_', '-')}")
    if args.holdout is not None:
        holdout = Outputs([args.holdout, *array_files(Path(args.holdout))])
        holdout.claim(*(getattr(args, name) for name in _FILES_WRITTEN))


def report_with_formats(args: argparse.Namespace, task: Task, bar: ProgressBar) -> Reports:
    """Takes the place of the one graph's check, and reports on it with the formats that were chosen."""
    from ...formats.compiled import choose_for_graph
    from ...validation.validator import Validator

    if task.report is not None:
        yield 0, task.report
        return
    with Validator() as validator:
        report = choose_for_graph(task.source, task.options, validator, holdout=args.holdout, progress=bar.update)
    yield 0, task.with_notes(report)


def write_formats(path: str, report: Report, outputs: Outputs, terminal: Terminal) -> None:
    from ...formats.overrides import overrides_file

    if report.formats and report.formats.chosen:
        outputs.write(path, overrides_file(report.formats.overrides))
        terminal.message(path, "note", "written; give it to tt-xla's apply_weight_dtype_overrides")
    else:
        terminal.message(path, "note", "not written, as no formats were chosen")
