"""A file's programs, as `ttrt` counts them."""

from __future__ import annotations

from dataclasses import dataclass

from ..binary.ttmlir import is_ttnn, read_ttnn
from ..model.program import Function
from .graph import Graph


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
