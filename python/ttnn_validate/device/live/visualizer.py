"""Writes ttnn-visualizer's database: one capture of the whole run, which TT-NN's own importer then converts."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ttnn

from .capture import Node, is_aborted, parameters_of
from .events import CIRCULAR_BUFFER_NODE, LAUNCH_NODE, SCRATCH_NODES
from .pages import Chunk

_CAPTURE = "capture.json"


@dataclass(frozen=True, slots=True)
class Scratch:
    """The scratch buffers of one op, as parameters of capture nodes."""

    programs: Sequence[Sequence[Node]]
    """Those of each program that it ran."""
    refused: Sequence[Node] = ()
    """Those of the program that did not fit."""


@dataclass(frozen=True, slots=True)
class Row:
    """One op, as the visualizer lists it."""

    record: dict[str, Any]
    """The call, as TT-NN's Python wrappers would record it."""
    chunks: dict[int, Sequence[Chunk]]
    """By address, each buffer that is in L1 after it."""


@contextmanager
def long_capture(folder: Path) -> Iterator[None]:
    """Captures a block into a file in the folder, for `import_capture`."""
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
    """Turns the folder's capture into db.sqlite. There is a `Scratch` for each row."""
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
        _add_scratch(connection, scratch)


def _add_chunks(connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
    # The database of an older wheel has no such table, and then shows no pages.
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'buffer_chunks'").fetchone():
        return
    connection.executemany(
        "INSERT INTO buffer_chunks (operation_id, device_id, address, bank_id, core_x, core_y, chunk_address,"
        " chunk_size, page_size, num_pages, buffer_type) VALUES (?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        _chunk_rows(rows),
    )


def _chunk_rows(rows: Sequence[Row]) -> Iterator[tuple[int, ...]]:
    for operation_id, row in enumerate(rows, 1):
        for address, chunks in row.chunks.items():
            for chunk in chunks:
                place = (chunk.bank, chunk.x, chunk.y, address + chunk.offset)
                yield operation_id, address, *place, chunk.size, chunk.page_size, chunk.pages, chunk.buffer_type


def _add_scratch(connection: sqlite3.Connection, scratch: Sequence[Scratch]) -> None:
    graphs = connection.execute("SELECT rowid, captured_graph FROM captured_graph ORDER BY operation_id").fetchall()
    for (rowid, text), buffers in zip(graphs, scratch, strict=False):
        nodes = _with_scratch(json.loads(text), buffers)
        _renumber(nodes)
        connection.execute("UPDATE captured_graph SET captured_graph = ? WHERE rowid = ?", (json.dumps(nodes), rowid))


def _with_scratch(nodes: list[Node], scratch: Scratch) -> list[Node]:
    """One op's nodes, with the measured scratch buffers in place of the capture's own.

    This capture has none for a cached program, and the visualizer knows only circular ones.
    """
    device_id = next((node["params"]["device_id"] for node in nodes if "device_id" in parameters_of(node)), 0)

    def new_node(kind: str, parameters: Node, near: Node) -> Node:
        return {
            "node_type": kind,
            "params": {**parameters, "device_id": device_id},
            "stacking_level": near.get("stacking_level", 0),
            "connections": [],
            "input_tensors": [],
            "arguments": [],
        }

    programs = iter(scratch.programs)
    refused = scratch.refused
    merged = []
    for node in nodes:
        if refused and is_aborted(node):
            merged.append(new_node(LAUNCH_NODE, {}, near=node))
            merged += [new_node(CIRCULAR_BUFFER_NODE, buffer, near=node) for buffer in refused]
            refused = ()
        if node["node_type"] not in SCRATCH_NODES:
            merged.append(node)
        if node["node_type"] == LAUNCH_NODE:
            merged += [new_node(CIRCULAR_BUFFER_NODE, buffer, near=node) for buffer in next(programs, ())]
    return merged


def _renumber(nodes: list[Node]) -> None:
    """Numbers the nodes by their positions, and mends the links between them."""
    new_numbers = {node["counter"]: position for position, node in enumerate(nodes) if "counter" in node}
    for position, node in enumerate(nodes):
        node["counter"] = position
        node["id"] = position
        for links in ("connections", "input_tensors"):
            node[links] = [new_numbers[old] for old in node.get(links, ()) if old in new_numbers]
