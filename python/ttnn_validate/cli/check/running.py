"""Runs the graphs of one command, here or on a cluster, and keeps what is finished if it is stopped."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from ...device.environment import DeviceKind
from ...model.errors import DeviceError, InputError, UsageError
from ...model.report import Report
from ...reports.progress import ProgressBar
from ...validation.batch import Reports, validate_all
from ...validation.inputs.sources import Source
from ...validation.options import Options
from ...validation.tasks import Task
from ...validation.unchecked import interrupted
from .formats import report_with_formats
from .rounds import Rounds

_DEFAULT_JOBS = 4

Show = Callable[[Task, Report], None]


@dataclass(frozen=True, kw_only=True)
class Results:
    """A report for every task, also for those that never ran."""

    checked: Sequence[tuple[Task, Report]]
    skipped: Sequence[Report]
    """The files of a folder that hold an earlier stage of the compiler."""
    stopped_by: BaseException | None
    """To be raised again once the reports are written."""
    only_in_old: Sequence[Report] = ()
    """With `--compare`, the old compile's graphs that have no counterpart."""

    @property
    def reports(self) -> list[Report]:
        return [report for _, report in self.checked]

    def with_reports(self, reports: Sequence[Report]) -> Results:
        return replace(self, checked=[(task, report) for (task, _), report in zip(self.checked, reports, strict=True)])


def run_tasks(
    args: argparse.Namespace,
    paths: Sequence[str],
    tasks: Sequence[Task],
    show: Show,
    *,
    keeps_finished: bool,
    rounds: Rounds | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> Results:
    """Shows the reports in the order of the tasks, each as soon as it can.

    With `keeps_finished`, a signal or the loss of the cluster is not raised here, but is part of the results.
    `meanwhile` is called now and then while a single graph runs.
    """
    finished: dict[int, Report] = {}
    stopped_by = None
    bar = ProgressBar("graphs" if len(tasks) > 1 else "steps")
    try:
        reports = _reports(args, tasks, bar, rounds=rounds, meanwhile=meanwhile)
        _gather(reports, tasks, bar, finished=finished, show=show)
    except (KeyboardInterrupt, SystemExit, DeviceError) as stop:
        # A cluster that cannot be reached has checked nothing, and that is no report.
        if not keeps_finished or (isinstance(stop, DeviceError) and not finished):
            raise
        stopped_by = stop

    checked = []
    skipped = []
    for position, task in enumerate(tasks):
        report = finished.get(position, task.report)
        if report is None:
            report = interrupted(task.source.name)
        if is_earlier_stage(task, report):
            skipped.append(report)
        else:
            checked.append((task, report))
    for task, report in list(_folders_without_graphs(paths, checked, skipped)):
        show(task, report)
        checked.append((task, report))
    return Results(checked=checked, skipped=skipped, stopped_by=stopped_by)


def run_script(args: argparse.Namespace, options: Options, show: Show, *, quiet_stdout: bool) -> Results:
    from ...handwritten.script import check_script

    task, report = check_script(args.python, args.script_arguments, options, quiet_stdout=quiet_stdout)
    show(task, report)
    return Results(checked=[(task, report)], skipped=(), stopped_by=None)


def is_earlier_stage(task: Task, report: Report) -> bool:
    """Whether a file of a folder is no TTNN yet. The graph of an export has to be."""
    return task.source.in_folder and task.export is None and bool(report.error and report.error.dialect)


def _gather(
    reports: Reports, tasks: Sequence[Task], bar: ProgressBar, *, finished: dict[int, Report], show: Show
) -> None:
    shown = 0
    try:
        with closing(reports):
            for position, report in reports:
                finished[position] = report
                bar.clear()
                while shown in finished:
                    shown += 1
                    show(tasks[shown - 1], finished[shown - 1])
                if len(finished) < len(tasks):
                    bar.update(len(finished), len(tasks))
    finally:
        bar.clear()
        for position in sorted(finished)[shown:]:
            show(tasks[position], finished[position])


def _folders_without_graphs(
    paths: Sequence[str], checked: Sequence[tuple[Task, Report]], skipped: Sequence[Report]
) -> Iterator[tuple[Task, Report]]:
    for folder in filter(os.path.isdir, dict.fromkeys(paths)):
        prefix = os.path.join(folder, "")
        if not any(os.path.join(task.source.name, "").startswith(prefix) for task, _ in checked):
            cause = next((f"; {report.error.message}" for report in skipped if report.error), "")
            report = Report.invalid(folder, InputError(f"it holds no TTNN graph{cause}"))
            yield Task(Source(folder), Options()), report


def _reports(
    args: argparse.Namespace,
    tasks: Sequence[Task],
    bar: ProgressBar,
    *,
    rounds: Rounds | None,
    meanwhile: Callable[[], None] | None,
) -> Reports:
    if args.choose_formats is not None:
        return report_with_formats(args, tasks[0], bar)
    if args.scheduler:
        from ...validation.cluster import validate_on_cluster

        return validate_on_cluster(args.scheduler, tasks)

    def progress(done: int, total: int) -> None:
        bar.update(done, total)
        if meanwhile:
            meanwhile()

    validate = rounds.validate_all if rounds else validate_all
    return validate(tasks, jobs=_job_count(args.jobs, tasks), progress=progress if len(tasks) == 1 else None)


def _job_count(given: int | None, tasks: Sequence[Task]) -> int:
    if given is not None and given < 1:
        raise UsageError(f"jobs must be at least 1, not {given}")
    if any(task.options.device == DeviceKind.SILICON for task in tasks):
        # A card is opened by one process at a time.
        return 1
    return given or min(_DEFAULT_JOBS, len(os.sched_getaffinity(0)))
