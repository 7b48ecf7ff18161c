"""From an MLIR module to the bytes that the runtime runs, in process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..ir.module import Module
from ..ir.reader import read_program
from ..model.program import GoldenTensor
from .runnable import runnable_schedule
from .writer import write_ttnv


def translate(module: Module, goldens: Sequence[GoldenTensor] = ()) -> bytes:
    """Raises `TranslationError` if the module is not a TTNN graph that can be run."""
    program = replace(read_program(module), goldens=tuple(goldens))
    runnable_schedule(program)
    return write_ttnv(program)
