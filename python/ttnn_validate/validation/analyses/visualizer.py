"""The folder that `ttnn-visualizer --profiler-path` opens."""

from __future__ import annotations

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ...device.environment import DeviceKind
from ...model.errors import DeviceError, UsageError
from ...model.memory import MAX_LISTED_BLOCKS
from ...model.report import Report
from ...model.schedule import ARGUMENT, Step
from ...model.text import printable
from ...runtime.debug_env import DebugEnv
from ...runtime.dispatch import Runtime
from ..inputs.graph import Graph
from ..options import Options, target_for
from ..step_rows import step_text
from .memory import measuring

_DATABASE = "db.sqlite"


def visualizer_files(report: Report, graph: Graph, options: Options) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file. The graph is run anew, twice: no report holds what this needs."""
    graph = graph.only(options.functions)
    target = target_for(graph.program, options)
    with tempfile.TemporaryDirectory(prefix="ttnn-validate-") as folder:
        run = replace(measuring(options), visualizer=folder)
        with DebugEnv.for_device(DeviceKind(options.device)).applied(), Runtime() as runtime:
            measured = runtime.submit(graph.binary, target, run).memory
        if measured is None:
            raise DeviceError(f"{report.file}: TT-NN kept crashing, so there is nothing for the visualizer")
        listed = measured.listed_blocks()
        if listed > MAX_LISTED_BLOCKS:
            raise UsageError(
                f"{report.file}: the visualizer would list {listed:,} buffers, and the limit is "
                f"{MAX_LISTED_BLOCKS:,}; use --html, or compile fewer layers"
            )
        name = printable(os.path.basename(report.file))
        with closing(sqlite3.connect(Path(folder, _DATABASE))) as connection, connection:
            _add_sources(connection, name, graph)
            # These would pass for an op's time on the chip, and are the host's.
            connection.execute("UPDATE operations SET duration = 0")
        for path in sorted(Path(folder).iterdir()):
            yield path.name, path.read_bytes()
        yield "config.json", json.dumps({"report_name": name}, indent=2).encode()


def _add_sources(connection: sqlite3.Connection, name: str, graph: Graph) -> None:
    """Links each op to its line of MLIR. TT-NN's importer could, but would read any file that a location names."""
    # That is the checkout which happens to hold the environment, not TT-NN's.
    connection.execute("DELETE FROM report_metadata WHERE key = 'git_url'")
    name = name.replace('"', "'")
    file = connection.execute("INSERT INTO source_files (path, contents) VALUES (?, ?)", (name, graph.program.source))
    connection.executemany(
        "INSERT INTO stack_traces (operation_id, stack_trace, source_file_id) VALUES (?, ?, ?)",
        [(step.index + 1, _stack_trace(name, graph, step), file.lastrowid) for step in graph.schedule.steps],
    )


def _stack_trace(name: str, graph: Graph, step: Step) -> str:
    """The op's line of MLIR, as Python prints a frame, and then the model's line."""
    op = step.op
    source = op.location.source
    where = "an argument of " if op.name == ARGUMENT else ""
    lines = [f'  File "{name}", line {op.line}, in {where}@{step.function}', f"    {step_text(step, graph.lines)}"]
    if source:
        # Not as a second frame: the visualizer would take all up to it for one file's name.
        lines.append(f"  from {source}, {op.location.name}")
    return "\n".join(map(printable, lines))
