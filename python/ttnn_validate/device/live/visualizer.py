"""One long capture with every buffer's pages, and TT-NN's own import of it into ttnn-visualizer's database."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ttnn

from .capture import Node
from .events import LAUNCH_NODE, SCRATCH_NODES

_CAPTURE = "capture.json"


@dataclass(frozen=True, slots=True)
class Scratch:
    """The scratch buffers of one op, as parameters of capture nodes."""

    programs: Sequence[Sequence[Node]]
    refused: Sequence[Node] = ()
    """Those of the program that did not fit."""


@contextmanager
def detailed_capture(folder: Path) -> Iterator[None]:
    graph = ttnn._ttnn.graph
    graph.enable_detailed_buffer_tracing()
    graph.begin_graph_capture(graph.RunMode.NORMAL)
    try:
        yield
    finally:
        graph.end_graph_capture_to_file(folder / _CAPTURE)
        graph.disable_detailed_buffer_tracing()


def begin_row(name: str) -> None:
    ttnn._ttnn.graph.track_function_start(name)


def end_row(failed: bool) -> None:
    graph = ttnn._ttnn.graph
    # Running out of memory leaves functions open, which would swallow every later row.
    if failed and hasattr(graph, "unwind_open_functions"):
        graph.unwind_open_functions("")
    else:
        graph.track_function_end()


def import_capture(folder: Path, records: Sequence[Mapping[str, Any]], scratch: Sequence[Scratch]) -> None:
    """Leaves db.sqlite in the folder. There is a record and a `Scratch` for each row."""
    from ttnn.graph_report import import_report

    capture = folder / _CAPTURE
    capture.with_suffix(".python_io.json").write_text(json.dumps(records))
    try:
        database = import_report(capture, folder)
    finally:
        for intermediate in folder.glob(f"{capture.stem}*.json"):
            intermediate.unlink()
    with closing(sqlite3.connect(database)) as connection, connection:
        rows = connection.execute("SELECT rowid, captured_graph FROM captured_graph ORDER BY operation_id").fetchall()
        for (rowid, text), buffers in zip(rows, scratch, strict=False):
            graph = json.dumps(_with_scratch(json.loads(text), buffers))
            connection.execute("UPDATE captured_graph SET captured_graph = ? WHERE rowid = ?", (graph, rowid))


def _with_scratch(nodes: list[Node], scratch: Scratch) -> list[Node]:
    """This capture has no scratch buffers for a cached program, and the visualizer knows only circular ones."""
    programs, refused, merged = iter(scratch.programs), scratch.refused, list[Node]()
    device = next((node["params"]["device_id"] for node in nodes if "device_id" in (node.get("params") or {})), 0)

    def add(kind: str, parameters: Node, near: Node) -> None:
        links: Node = {"connections": [], "input_tensors": [], "arguments": []}
        level = near.get("stacking_level", 0)
        merged.append(
            {"node_type": kind, "params": {**parameters, "device_id": device}, "stacking_level": level, **links}
        )

    for node in nodes:
        if refused and (node.get("params") or {}).get("aborted") == "true":
            add(LAUNCH_NODE, {}, node)
            for buffer in refused:
                add(SCRATCH_NODES[0], buffer, node)
            refused = ()
        if node["node_type"] not in SCRATCH_NODES:
            merged.append(node)
        for buffer in next(programs, ()) if node["node_type"] == LAUNCH_NODE else ():
            add(SCRATCH_NODES[0], buffer, node)
    moved = {node["counter"]: position for position, node in enumerate(merged) if "counter" in node}
    for position, node in enumerate(merged):
        node["counter"] = node["id"] = position
        for links in ("connections", "input_tensors"):
            node[links] = [moved[other] for other in node.get(links, ()) if other in moved]
    return merged
