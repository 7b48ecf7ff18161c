"""From an MLIR module to the bytes that the runtime runs, in process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..ir.module import Module
from ..ir.reader import read_program
from ..model.program import GoldenTensor, Program
from ..model.schedule import Schedule
from .runnable import runnable_schedule
from .writer import write_ttnv


class Translation(NamedTuple):
    """A module as a program that can be run, with that program's schedule."""

    program: Program
    schedule: Schedule

    @property
    def binary(self) -> bytes:
        """Its `.ttnv`."""
        return write_ttnv(self.program)


def translate(module: Module, goldens: Sequence[GoldenTensor] = ()) -> Translation:
    """Raises `TranslationError` if the module is not a TTNN graph that can be run."""
    program = replace(read_program(module), goldens=tuple(goldens))
    return Translation(program, runnable_schedule(program))
