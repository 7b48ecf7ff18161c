"""The files that `ttnn-validate FILE...` can write. A writer's modules are imported only if it is asked for."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...history.baseline import Baseline
from ...model.errors import UsageError
from ...model.report import Report
from ...reports.outputs import Outputs
from ...reports.terminal import Terminal
from ...validation.tasks import Plan, Task
from .formats import write_formats
from .repaired_files import is_folder_for, mirrored_paths
from .running import Results

_FOLDER = "DIR"


@dataclass(frozen=True, kw_only=True)
class Finished:
    """A command that has checked its graphs, or has been stopped."""

    plan: Plan
    results: Results
    outputs: Outputs
    terminal: Terminal
    gone: Baseline | None
    """The baseline, with only those of its graphs that this run lacks."""

    @property
    def reports(self) -> list[Report]:
        return self.results.reports

    @property
    def skipped(self) -> list[Report]:
        """The files that were not checked as graphs of their own."""
        return [*self.results.skipped, *self.plan.other_stages]

    @property
    def only_graph(self) -> tuple[Task, Report] | None:
        """For an output that takes one graph. None if that could not be run."""
        task, report = self.results.checked[0]
        return None if report.error or task.report is not None else (task, report)


@dataclass(frozen=True, kw_only=True)
class Output:
    """A flag that names something to write."""

    flag: str
    placeholder: str = "FILE"
    meaning: str
    write: Callable[[str, Finished], None]
    prepare: Callable[[], None] | None = None
    """What can be done while the graph is still running. It is called again and again."""
    takes_one_graph: bool = False
    takes_long: bool = False
    """It is left out if the command has been told to stop."""


def claim_outputs(args: argparse.Namespace, outputs: Outputs, plan: Plan) -> list[str]:
    """Refuses now what could not be written later. Returns the files that will be written."""
    files: list[str] = []
    folders = []
    for output, path in _asked_for(args):
        if output.takes_one_graph and len(plan.tasks) > 1:
            raise UsageError(f"{output.flag} takes one graph, and {len(plan.tasks)} are given")
        if output.write is _write_repairs and is_folder_for(path, plan):
            folders.append(path)
            files += map(str, mirrored_paths(path, plan).values())
        elif output.placeholder == _FOLDER:
            folders.append(path)
        else:
            files.append(path)
    outputs.claim(*files)
    outputs.claim_folders(*folders)
    return files


def prepare_outputs(args: argparse.Namespace) -> None:
    for output, _ in _asked_for(args):
        if output.prepare:
            output.prepare()


def write_outputs(args: argparse.Namespace, finished: Finished) -> None:
    # The visualizer's runs can fail, and no other output should be lost with them.
    for output, path in sorted(_asked_for(args), key=lambda asked: asked[0].write is _write_visualizer):
        if path and not (output.takes_long and finished.results.stopped_by):
            output.write(path, finished)


def _asked_for(args: argparse.Namespace) -> Iterator[tuple[Output, str]]:
    for output in (*REPORT_OUTPUTS, *REPAIR_OUTPUTS):
        path = getattr(args, output.flag.removeprefix("--").replace("-", "_"))
        if path is not None:
            yield output, path


def _write_json(path: str, finished: Finished) -> None:
    from ...reports.json_report import json_report

    document = json_report(finished.reports, finished.skipped, finished.gone, finished.results.only_in_old)
    finished.outputs.write(path, document)


def _prepare_html() -> None:
    from ...reports.html.page import compile_templates

    compile_templates()


def _write_html(path: str, finished: Finished) -> None:
    from ...reports.html.page import html_report

    page = html_report(
        finished.reports, finished.gone, skipped=finished.skipped, only_in_old=finished.results.only_in_old
    )
    finished.outputs.write(path, page)


def _write_junit(path: str, finished: Finished) -> None:
    from ...reports.junit import junit_report

    finished.outputs.write(path, junit_report(finished.reports, finished.results.skipped, finished.gone))


def _write_sarif(path: str, finished: Finished) -> None:
    from ...reports.sarif import sarif_report

    finished.outputs.write(path, sarif_report(finished.reports, finished.gone))


def _write_visualizer(folder: str, finished: Finished) -> None:
    from ...validation.analyses.visualizer import visualizer_files
    from ...validation.inputs.graph import load_graph

    if finished.only_graph:
        task, report = finished.only_graph
        for name, content in visualizer_files(report, load_graph(task.source.read()), task.options):
            finished.outputs.write(Path(folder, name), content)


def _write_repairs(path: str, finished: Finished) -> None:
    mirrored = mirrored_paths(path, finished.plan) if is_folder_for(path, finished.plan) else {}
    for report in finished.reports:
        # A folder gets only the graphs that have changed.
        if report.repair and (report.repair.changes or not mirrored):
            output = str(mirrored.get(report.file, path))
            finished.outputs.write(output, report.repair.text)
            finished.terminal.repair(report.file, output, report.repair)
        elif report.repair and report.repair.remaining:
            finished.terminal.message(report.file, "note", "no fix was found, so nothing was written for it")


def _write_formats(path: str, finished: Finished) -> None:
    write_formats(path, finished.reports[0], finished.outputs, finished.terminal)


def _write_script(path: str, finished: Finished) -> None:
    from ...scripts.graph_script import graph_script
    from ...validation.inputs.graph import load_graph

    if finished.only_graph:
        task, report = finished.only_graph
        finished.outputs.write(path, graph_script(report.file, load_graph(task.source.read()), task.options))


def _write_reproducers(folder: str, finished: Finished) -> None:
    from ...scripts.reproducers import reproducer_files

    checked = [(report, task.options) for task, report in finished.results.checked]
    for path, content, remark in reproducer_files(folder, checked):
        finished.outputs.write(path, content)
        finished.terminal.message(str(path), "note", remark)
    if any(options.compares_goldens for _, options in checked):
        _write_accuracy_scripts(folder, finished)


def _write_accuracy_scripts(folder: str, finished: Finished) -> None:
    from ...scripts.accuracy.script import accuracy_files

    for path, content, remark in accuracy_files(folder, finished.results.checked):
        if content is not None:
            finished.outputs.write(path, content)
        finished.terminal.message(str(path), "note", remark)


REPORT_OUTPUTS = (
    Output(flag="--json", meaning="write the report as JSON", write=_write_json),
    Output(
        flag="--html",
        meaning="write one offline page, with the memory of every op",
        write=_write_html,
        prepare=_prepare_html,
    ),
    Output(flag="--junit", meaning="write JUnit XML", write=_write_junit),
    Output(flag="--sarif", meaning="write SARIF, for code scanning", write=_write_sarif),
    Output(
        flag="--visualizer",
        placeholder=_FOLDER,
        meaning="write the folder that ttnn-visualizer --profiler-path opens",
        write=_write_visualizer,
        takes_one_graph=True,
        takes_long=True,
    ),
)
REPAIR_OUTPUTS = (
    Output(
        flag="--fix",
        placeholder="OUT.mlir|DIR",
        meaning="write the module with every verified fix applied; for many graphs, name a folder",
        write=_write_repairs,
    ),
    Output(
        flag="--choose-formats",
        placeholder="OUT.json",
        meaning="search for the smallest formats of the weights that pass, and write them for tt-xla",
        write=_write_formats,
        takes_one_graph=True,
    ),
    Output(
        flag="--emit-script",
        meaning="write the whole graph as a standalone TT-NN script",
        write=_write_script,
        takes_one_graph=True,
    ),
    Output(
        flag="--repro",
        placeholder=_FOLDER,
        meaning="write a minimal module and a standalone script for each root cause",
        write=_write_reproducers,
        takes_long=True,
    ),
)
