"""One long capture, and TT-NN's own import of it into ttnn-visualizer's database."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ttnn

from .capture import Node
from .events import LAUNCH_NODE, SCRATCH_NODES
from .pages import Chunk

_CAPTURE = "capture.json"


@dataclass(frozen=True, slots=True)
class Scratch:
    """The scratch buffers of one op, as parameters of capture nodes."""

    programs: Sequence[Sequence[Node]]
    refused: Sequence[Node] = ()
    """Those of the program that did not fit."""


@dataclass(frozen=True, slots=True)
class Row:
    record: dict[str, Any]
    """The call, as TT-NN's Python wrappers would record it."""
    chunks: dict[int, Sequence[Chunk]]
    """By address, each buffer that is in L1 after it."""


@contextmanager
def long_capture(folder: Path) -> Iterator[None]:
    graph = ttnn._ttnn.graph
    graph.begin_graph_capture(graph.RunMode.NORMAL)
    try:
        yield
    finally:
        graph.end_graph_capture_to_file(folder / _CAPTURE)


def begin_row(name: str) -> None:
    ttnn._ttnn.graph.track_function_start(name)


def end_row(failed: bool) -> None:
    graph = ttnn._ttnn.graph
    # This lists the live buffers as the row ends. Left on, it would also keep every page of every allocation in L1,
    # which for ResNet-50 takes 6 GB.
    graph.enable_detailed_buffer_tracing()
    # Running out of memory leaves functions open, which would swallow every later row.
    if failed and hasattr(graph, "unwind_open_functions"):
        graph.unwind_open_functions("")
    else:
        graph.track_function_end()
    graph.disable_detailed_buffer_tracing()


def import_capture(folder: Path, rows: Sequence[Row], scratch: Sequence[Scratch]) -> None:
    """Leaves db.sqlite in the folder. There is a `Scratch` for each row."""
    from ttnn.graph_report import import_report

    capture = folder / _CAPTURE
    capture.with_suffix(".python_io.json").write_text(json.dumps([row.record for row in rows]))
    try:
        database = import_report(capture, folder)
    finally:
        for intermediate in folder.glob(f"{capture.stem}*.json"):
            intermediate.unlink()
    with closing(sqlite3.connect(database)) as connection, connection:
        _add_chunks(connection, rows)
        graphs = connection.execute("SELECT rowid, captured_graph FROM captured_graph ORDER BY operation_id").fetchall()
        for (rowid, text), buffers in zip(graphs, scratch, strict=False):
            graph = json.dumps(_with_scratch(json.loads(text), buffers))
            connection.execute("UPDATE captured_graph SET captured_graph = ? WHERE rowid = ?", (graph, rowid))


def _add_chunks(connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
    # The database of an older wheel has no such table, and then shows no pages.
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'buffer_chunks'").fetchone():
        return
    connection.executemany(
        "INSERT INTO buffer_chunks (operation_id, device_id, address, bank_id, core_x, core_y, chunk_address,"
        " chunk_size, page_size, num_pages, buffer_type) VALUES (?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (number, address, bank, x, y, address + offset, *rest)
            for number, row in enumerate(rows, 1)
            for address, chunks in row.chunks.items()
            for bank, x, y, offset, *rest in chunks
        ),
    )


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
