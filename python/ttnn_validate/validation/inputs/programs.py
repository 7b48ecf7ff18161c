"""Lists and chooses a file's programs, which are its functions as `ttrt` numbers them."""

from __future__ import annotations

from dataclasses import dataclass

from ...binary.ttmlir import is_ttnn, read_ttnn
from ...model.call_graph import runs_on_device
from ...model.errors import UsageError
from ...model.program import Function
from .document import read_document
from .graph import Graph, is_binary, load_graph

_WHOLE_FILE = (0, ())
"""Program 0, with no choice of functions."""


@dataclass(frozen=True, slots=True)
class Listed:
    """One program of a file."""

    index: int
    function: Function
    private: bool
    """It runs only when another program calls it."""


def list_programs(data: bytes, graph: Graph) -> list[Listed]:
    """The programs in the order of tt-mlir's binary, if that is what `data` is, and otherwise in that of the text."""
    functions = {function.name: function for function in graph.program.functions if runs_on_device(function)}
    entries = {entry.function.name for entry in graph.schedule.entries}
    names = [name for name, _ in read_ttnn(data).programs] if is_ttnn(data) else list(functions)
    programs = []
    for index, name in enumerate(names):
        if name in functions:
            programs.append(Listed(index, functions[name], private=name not in entries))
    return programs


def choose_programs(data: bytes, index: int | None) -> list[tuple[int, tuple[str, ...]]]:
    """The index of each program to run, and its `Options.functions`. A file of several modules is one program."""
    if index is None and not is_binary(data):
        document = read_document(data)
        if len(document.parts) > 1 or document.is_wrapped:
            return [_WHOLE_FILE]
    programs = list_programs(data, load_graph(data))
    if index is None:
        chosen = [listed for listed in programs if not listed.private]
        if not chosen:
            return [_WHOLE_FILE]
    else:
        chosen = [listed for listed in programs if listed.index == index]
        if not chosen:
            raise UsageError(f"there is no program {index}; it has {len(programs)}, counted from 0")
    return [(listed.index, (listed.function.name,)) for listed in chosen]


def has_cached_constants(data: bytes) -> bool:
    return any(op.name == "ttcore.load_cached" for op in load_graph(data).program.ops())
