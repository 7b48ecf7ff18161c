"""`ttrt read`"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..model.errors import ValidationError
from ..model.program import Value
from ..model.report import Report, Verdict
from ..model.text import printable
from ..model.types import TensorType
from ..model.wording import counted, described
from ..reports.terminal import Terminal
from ..validation.inputs.sources import find_sources
from .flags import Parser
from .status import EXIT_STATUS

if TYPE_CHECKING:
    from ..validation.inputs.graph import Graph
    from ..validation.inputs.programs import Listed

_SECTIONS = ("all", "version", "programs", "inputs", "outputs", "mlir")


def main(argv: Sequence[str]) -> int:
    parser = Parser("ttrt read", "Show a binary's programs, their inputs and outputs, and its MLIR.")
    parser.add_argument("binaries", nargs="+", metavar="FILE", help=".ttnn, .ttnv, TTNN IR, or a folder of them")
    parser.add_argument("--section", choices=_SECTIONS, default="all", help="mlir alone is a module that parses")
    args = parser.parse_intermixed_args(argv)
    from ..validation.inputs.graph import load_graph

    status = 0
    for source in find_sources(args.binaries):
        try:
            data = source.read()
            _show(source.name, data, graph=load_graph(data), section=args.section)
        except ValidationError as error:
            Terminal(sys.stderr).report(Report.invalid(source.name, error))
            status = EXIT_STATUS[Verdict.INVALID]
    return status


def _show(name: str, data: bytes, *, graph: Graph, section: str) -> None:
    from ..validation.inputs.programs import list_programs

    terminal = Terminal(sys.stdout)
    if section != "mlir":
        terminal.line(f"{name}: {_format(data)}, with {counted(len(graph.program.goldens), 'golden')}")
    if section not in ("version", "mlir"):
        for program in list_programs(data, graph):
            _show_program(terminal, program, section)
    if section in ("all", "mlir"):
        lines = graph.program.source.rstrip("\n").split("\n")
        text = "".join(f"{printable(line.expandtabs())}\n" for line in lines)
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def _show_program(terminal: Terminal, program: Listed, section: str) -> None:
    function = program.function
    access = "private" if program.private else "public"
    terminal.line(f"program {program.index}: @{function.name} ({access}, {counted(len(function.ops) - 1, 'op')})")
    if section in ("all", "inputs"):
        for position, argument in enumerate(function.arguments):
            terminal.line(f"  input {position}: {_type(argument.value)} {argument.name or ''}".rstrip())
    if section in ("all", "outputs"):
        for position, value in enumerate(function.results):
            terminal.line(f"  output {position}: {_type(value)}")


def _format(data: bytes) -> str:
    from ..binary.schema import is_ttnv
    from ..binary.ttmlir import is_ttnn, read_ttnn

    if is_ttnn(data):
        binary = read_ttnn(data)
        return f"a binary of tt-mlir {binary.version} ({binary.git_hash[:12]})"
    return "a .ttnv binary" if is_ttnv(data) else "TTNN IR"


def _type(value: Value) -> str:
    return described(value.type) if isinstance(value.type, TensorType) else value.type.text
