"""The files that `ttnn-validate FILE...` can write. A writer's modules are imported only if it is asked for."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...model.errors import UsageError
from ...model.report import Report
from ...reports.outputs import Outputs
from ...reports.terminal import Terminal
from ...validation.inputs.sources import Source
from ...validation.options import Options

_FOLDER = "DIR"


@dataclass(frozen=True, kw_only=True)
class Finished:
    """A command whose graphs have all been checked."""

    checked: Sequence[tuple[Source, Report]]
    skipped: Sequence[Report]
    """The files of a folder that hold an earlier stage of the compiler."""
    options: Options
    outputs: Outputs
    terminal: Terminal

    @property
    def reports(self) -> list[Report]:
        return [report for _, report in self.checked]


@dataclass(frozen=True, kw_only=True)
class Output:
    """A flag that names something to write."""

    flag: str
    placeholder: str = "FILE"
    meaning: str
    write: Callable[[str, Finished], None]
    takes_one_graph: bool = False


def claim_outputs(args: argparse.Namespace, outputs: Outputs, sources: Sequence[Source]) -> list[str]:
    """Refuses now what could not be written later. Returns the files that will be written."""
    files = []
    folders = []
    for output, path in _asked_for(args):
        if output.takes_one_graph and len(sources) > 1:
            raise UsageError(f"{output.flag} takes one graph, and {len(sources)} are given")
        if output.placeholder == _FOLDER:
            folders.append(path)
        else:
            files.append(path)
    outputs.claim(*files)
    outputs.claim_folders(*folders)
    return files


def write_outputs(args: argparse.Namespace, finished: Finished) -> None:
    # The visualizer's runs can fail, and no other output should be lost with them.
    for output, path in sorted(_asked_for(args), key=lambda asked: asked[0].write is _write_visualizer):
        if path:
            output.write(path, finished)


def _asked_for(args: argparse.Namespace) -> Iterator[tuple[Output, str]]:
    for output in (*REPORT_OUTPUTS, *REPAIR_OUTPUTS):
        path = getattr(args, output.flag.removeprefix("--").replace("-", "_"))
        if path is not None:
            yield output, path


def _write_json(path: str, finished: Finished) -> None:
    from ...reports.json_report import json_report

    finished.outputs.write(path, json_report(finished.reports, finished.skipped))


def _write_html(path: str, finished: Finished) -> None:
    from ...reports.html.page import html_report

    finished.outputs.write(path, html_report(finished.reports))


def _write_junit(path: str, finished: Finished) -> None:
    from ...reports.junit import junit_report

    finished.outputs.write(path, junit_report(finished.reports, finished.skipped))


def _write_sarif(path: str, finished: Finished) -> None:
    from ...reports.sarif import sarif_report

    finished.outputs.write(path, sarif_report(finished.reports))


def _write_visualizer(folder: str, finished: Finished) -> None:
    from ...validation.analyses.visualizer import visualizer_files
    from ...validation.inputs.graph import load_graph

    source, report = finished.checked[0]
    if not report.error:
        for name, content in visualizer_files(report, load_graph(source.read()), finished.options):
            finished.outputs.write(Path(folder, name), content)


def _write_repair(path: str, finished: Finished) -> None:
    report = finished.reports[0]
    if report.repair:
        finished.outputs.write(path, report.repair.text)
        finished.terminal.repair(report.file, path, report.repair)


def _write_script(path: str, finished: Finished) -> None:
    from ...scripts.graph_script import graph_script
    from ...validation.inputs.graph import load_graph

    source, report = finished.checked[0]
    if not report.error:
        finished.outputs.write(path, graph_script(report.file, load_graph(source.read()), finished.options))


def _write_reproducers(folder: str, finished: Finished) -> None:
    from ...scripts.reproducers import reproducer_files

    for path, content, remark in reproducer_files(folder, finished.reports, finished.options):
        finished.outputs.write(path, content)
        finished.terminal.message(str(path), "note", remark)
    if finished.options.compares_goldens:
        _write_accuracy_scripts(folder, finished)


def _write_accuracy_scripts(folder: str, finished: Finished) -> None:
    from ...scripts.accuracy.script import accuracy_files

    for path, content, remark in accuracy_files(folder, finished.checked, finished.options):
        if content is not None:
            finished.outputs.write(path, content)
        finished.terminal.message(str(path), "note", remark)


REPORT_OUTPUTS = (
    Output(flag="--json", meaning="write the report as JSON", write=_write_json),
    Output(flag="--html", meaning="write one offline page, with the memory of every op", write=_write_html),
    Output(flag="--junit", meaning="write JUnit XML", write=_write_junit),
    Output(flag="--sarif", meaning="write SARIF, for code scanning", write=_write_sarif),
    Output(
        flag="--visualizer",
        placeholder=_FOLDER,
        meaning="write the folder that ttnn-visualizer --profiler-path opens",
        write=_write_visualizer,
        takes_one_graph=True,
    ),
)
REPAIR_OUTPUTS = (
    Output(
        flag="--fix",
        placeholder="OUT.mlir",
        meaning="write the module with every verified fix applied",
        write=_write_repair,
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
    ),
)
