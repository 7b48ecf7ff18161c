"""A file's programs, as `ttrt` counts them."""

from __future__ import annotations

from dataclasses import dataclass

from ...binary.ttmlir import is_ttnn, read_ttnn
from ...model.errors import UsageError
from ...model.program import Function
from .document import read_document
from .graph import Graph, is_binary, load_graph


@dataclass(frozen=True, slots=True)
class Listed:
    index: int
    function: Function
    private: bool
    """It runs only when another program calls it."""


def list_programs(data: bytes, graph: Graph) -> list[Listed]:
    """In the order of tt-mlir's binary, if that is what `data` is, and otherwise in that of the text."""
    functions = {f.name: f for f in graph.program.functions if f.ops and not f.on_host}
    entries = {entry.function.name for entry in graph.schedule.entries}
    names = [name for name, _ in read_ttnn(data).programs] if is_ttnn(data) else list(functions)
    return [Listed(i, functions[name], name not in entries) for i, name in enumerate(names) if name in functions]


def choose_programs(data: bytes, index: int | None) -> list[tuple[int, tuple[str, ...]]]:
    """The index of each program to run, and its `Options.functions`. A file of several modules is one program."""
    if index is None and not is_binary(data):
        document = read_document(data)
        if len(document.parts) > 1 or document.is_wrapped:
            return [(0, ())]
    programs = list_programs(data, load_graph(data))
    chosen = [listed for listed in programs if listed.index == index or (index is None and not listed.private)]
    if index is not None and not chosen:
        raise UsageError(f"there is no program {index}; it has {len(programs)}, counted from 0")
    return [(listed.index, (listed.function.name,)) for listed in chosen] or [(0, ())]


def has_cached_constants(data: bytes) -> bool:
    return any(op.name == "ttcore.load_cached" for op in load_graph(data).program.ops())
