"""What `--watch` keeps from one round of checks to the next: warm workers, and the reports that still hold."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...model.installation import file_stamps
from ...model.report import Report
from ...validation.batch import Engines, Reports, validate_all
from ...validation.options import input_files
from ...validation.tasks import Task

if TYPE_CHECKING:
    from ...validation.evaluation import Progress


class Rounds:
    """Runs only the tasks whose files have changed."""

    def __init__(self, engines: Engines) -> None:
        self.unchanged: set[str] = set()
        """The graphs of this round whose reports have been shown before."""
        self._engines = engines
        self._reports: dict[str, tuple[object, Report]] = {}
        """By graph, with all that the report depends on."""

    def validate_all(self, tasks: Sequence[Task], *, jobs: int, progress: Progress | None) -> Reports:
        states = [_state(task) for task in tasks]
        to_run = []
        for task, state in zip(tasks, states, strict=True):
            earlier_state, report = self._reports.get(task.source.name, (None, None))
            if state == earlier_state:
                self.unchanged.add(task.source.name)
                to_run.append(replace(task, report=report))
            else:
                self.unchanged.discard(task.source.name)
                to_run.append(task)
        with closing(validate_all(to_run, jobs=jobs, progress=progress, warm=self._engines)) as reports:
            for position, report in reports:
                self._reports[tasks[position].source.name] = (states[position], report)
                yield position, report


def _state(task: Task) -> object:
    return task, file_stamps(map(Path, [task.source.name, *input_files(task.options)]))
