"""The files that `ttnn-validate FILE...` is asked to write."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from ...model.errors import UsageError
from ...model.report import Report
from ...reports.outputs import Outputs
from ...reports.terminal import Terminal
from ...validation.inputs.sources import Source
from ...validation.options import Options

_FILES = ("json", "html", "junit", "sarif", "fix", "emit_script")
_FOLDERS = ("repro", "visualizer")
_FOR_ONE_GRAPH = ("fix", "emit_script", "visualizer")


def claim_outputs(args: argparse.Namespace, outputs: Outputs, sources: Sequence[Source]) -> list[str]:
    """The files that will be written."""
    for name in _FOR_ONE_GRAPH:
        if getattr(args, name) is not None and len(sources) > 1:
            raise UsageError(f"--{name.replace('_', '-')} takes one graph, and {len(sources)} are given")
    files = [path for name in _FILES if (path := getattr(args, name)) is not None]
    outputs.claim(*files)
    outputs.claim_folders(*(getattr(args, name) for name in _FOLDERS))
    return files


def write_outputs(
    args: argparse.Namespace,
    options: Options,
    outputs: Outputs,
    terminal: Terminal,
    checked: Sequence[tuple[Source, Report]],
    skipped: Sequence[Report],
) -> None:
    reports, (source, first) = [report for _, report in checked], checked[0]
    if args.json:
        from ...reports.json_report import json_report

        outputs.write(args.json, json_report(reports, skipped))
    if args.html:
        from ...reports.html.page import html_report

        outputs.write(args.html, html_report(reports))
    if args.junit:
        from ...reports.junit import junit_report

        outputs.write(args.junit, junit_report(reports, skipped))
    if args.sarif:
        from ...reports.sarif import sarif_report

        outputs.write(args.sarif, sarif_report(reports))
    if args.fix and first.repair:
        outputs.write(args.fix, first.repair.text)
        terminal.repair(first.file, args.fix, first.repair)
    if args.emit_script and not first.error:
        from ...scripts.graph_script import graph_script
        from ...validation.inputs.graph import load_graph

        outputs.write(args.emit_script, graph_script(first.file, load_graph(source.read()), options))
    if args.repro:
        from ...scripts.reproducers import reproducer_files

        for path, content, remark in reproducer_files(args.repro, reports, options):
            outputs.write(path, content)
            terminal.message(str(path), "note", remark)
    if args.repro and options.compares_goldens:
        from ...scripts.accuracy.script import accuracy_files

        for path, data, remark in accuracy_files(args.repro, checked, options):
            if data is not None:
                outputs.write(path, data)
            terminal.message(str(path), "note", remark)
    if args.visualizer and not first.error:
        from ...validation.analyses.visualizer import visualizer_files
        from ...validation.inputs.graph import load_graph

        for name, database in visualizer_files(first, load_graph(source.read()), options):
            outputs.write(Path(args.visualizer, name), database)
