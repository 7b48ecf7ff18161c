"""A module that is ready to run: its flatbuffer, and what that holds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...binary.reader import read_ttnv
from ...binary.runnable import runnable_schedule
from ...binary.schema import is_ttnv
from ...binary.translate import translate
from ...binary.ttmlir import is_ttnn, read_ttnn
from ...binary.writer import write_for_mock, write_ttnv
from ...device.environment import DeviceKind
from ...ir.accounting import require_all_reached
from ...ir.module import Module, parse_module
from ...ir.printer import print_program
from ...model.attributes import LONG_LITERAL
from ...model.call_graph import named_functions
from ...model.errors import BinaryError, InputError, UsageError
from ...model.program import GoldenTensor, Program
from ...model.schedule import Schedule
from ...model.scheduler import make_schedule
from ...model.steps import StepRow
from ...model.types import Resident
from ..step_rows import step_rows
from .document import read_document
from .sources import enough_memory

if TYPE_CHECKING:
    from ...ir.editor import Editor

_START_OF_A_LINE = re.compile(rf"^(.{{0,{LONG_LITERAL}}}).*", re.MULTILINE)


@dataclass(frozen=True)
class Graph:
    """One TTNN module in each form that a validation needs."""

    given_binary: bytes | None
    """None unless it came as a `.ttnv`. Its flatbuffer is then written when it is needed."""
    program: Program
    schedule: Schedule
    module: Module | None = None
    """None if it came as a `.ttnv`."""

    @staticmethod
    def of_module(module: Module, goldens: Sequence[GoldenTensor] = ()) -> Graph:
        program, schedule = translate(module, goldens)
        require_all_reached(program, schedule)
        return Graph(given_binary=None, program=program, schedule=schedule, module=module)

    @staticmethod
    def of_text(text: str, goldens: Sequence[GoldenTensor] = ()) -> Graph:
        return Graph.of_module(parse_module(text, ttnn_only=True), goldens)

    @staticmethod
    def of_program(program: Program) -> Graph:
        """A program that was built in memory. It is printed and read back, which verifies it and gives ops lines."""
        return Graph.of_text(print_program(program), program.goldens)

    @staticmethod
    def of_binary(data: bytes) -> Graph:
        """A `.ttnv`, or tt-mlir's `.ttnn`."""
        if is_ttnv(data):
            program = read_ttnv(data)
            return Graph(data, program, runnable_schedule(program))
        embedded = read_ttnn(data)
        try:
            return Graph.of_text(embedded.mlir, embedded.goldens)
        except InputError as error:
            where = f", at line {error.line}" if error.line else ""
            raise BinaryError(f"in the MLIR that it embeds{where}: {error}") from None

    def only(self, functions: Sequence[str], residents: Sequence[Resident] = ()) -> Graph:
        """The graph with only these functions scheduled, or with no names all of them, after the residents."""
        chosen = named_functions(self.program, functions)
        if chosen is None and not residents:
            return self
        missing = set(functions) - {function.name for function in chosen or ()}
        if missing:
            raise UsageError(f"the module defines no function @{min(missing)}")
        return replace(self, schedule=make_schedule(self.program, chosen, residents))

    @cached_property
    def binary(self) -> bytes:
        """The whole `.ttnv`."""
        return self.given_binary or write_ttnv(self.program)

    def binary_for(self, device: DeviceKind) -> bytes:
        """What a worker is sent. A mock computes nothing, and so needs no long constant's elements."""
        return self._binary_for_mock if device is DeviceKind.MOCK else self.binary

    @cached_property
    def _binary_for_mock(self) -> bytes:
        return write_for_mock(self.program)

    @cached_property
    def editor(self) -> Editor:
        from ...ir.editor import Editor

        editor = Editor(self.module or parse_module(self.program.source))
        if [op.name for op in editor.ops] != [op.name for op in self.program.ops()]:
            raise BinaryError("the MLIR that the binary embeds is not the program that it holds")
        return editor

    def rows(self) -> tuple[StepRow, ...]:
        """Its steps as a report shows them. They are made once."""
        return self._rows

    @cached_property
    def _rows(self) -> tuple[StepRow, ...]:
        return step_rows(self.schedule.steps, self.lines)

    @cached_property
    def lines(self) -> list[str]:
        """Those of the source, to quote from. A line as long as a long constant is cut."""
        return _START_OF_A_LINE.findall(self.program.source)


def is_binary(data: bytes) -> bool:
    return is_ttnv(data) or is_ttnn(data)


def load_graph(data: bytes) -> Graph:
    """The one graph that a file holds. Raises `UsageError` if it holds several."""
    with enough_memory():
        if is_binary(data):
            return Graph.of_binary(data)
        modules = read_document(data).modules()
        if len(modules) > 1:
            raise UsageError(f"this takes one module, and the file holds {len(modules)}")
        return Graph.of_text(modules[0])
