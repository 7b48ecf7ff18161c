"""A program made of a few steps of another. What they read from the rest becomes an argument."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...ir.builder import ProgramBuilder
from ...ir.type_builder import tensor_type
from ...model.program import Program, Value
from ...model.schedule import ARGUMENT, HOST_CALL, RETURN, Step
from ...model.scheduler import STRUCTURAL_OPS
from ...model.types import Buffer, DType, TensorType
from ..evaluation import Evaluation, Evaluator

_BYTES_PER_BF16 = 2


@dataclass(frozen=True, slots=True)
class Held:
    """A tensor that matters only by being there."""

    slot: int


@dataclass(frozen=True, slots=True)
class Filler:
    """Bytes of each core's L1 that no tensor of the graph holds: a gap, if `freed` at once, or else TT-NN's own."""

    address: int
    size: int
    freed: bool


Part = int | Held | Filler
"""A number is a step."""


def excerpt(evaluation: Evaluation, parts: Sequence[Part], last: Step) -> Program:
    """A function of these parts and then `last`, whose results it returns."""
    copier = _Copier(evaluation)
    for part in parts:
        if isinstance(part, Filler):
            copier.add_filler(part)
        elif isinstance(part, Held):
            copier.value(part.slot)
        else:
            copier.add_step(evaluation.graph.schedule.steps[part])
    copier.add_step(last)
    returned_slots = last.operands if last.op.name == RETURN else last.results
    returned = [copier.value(slot) for slot in returned_slots]
    return copier.builder.finish(*returned, at=last.op.location)


def plain_evaluator(evaluator: Evaluator) -> Evaluator:
    """One for a program that was built here, to which the user's values, function names and residents do not apply."""
    plain = replace(evaluator.options.without_goldens(), functions=(), residents=())
    return Evaluator(evaluator.runtime, plain, evaluator.bugs)


class _Copier:
    """Copies steps of a schedule into a new program."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.builder = ProgramBuilder(module_attributes=evaluation.graph.program.attributes)
        self._schedule = evaluation.graph.schedule
        self._grid = evaluation.outcome.grid
        self._values: dict[int, Value] = {}

    def value(self, slot: int) -> Value:
        """The slot in the new program. A tensor that no copied step makes becomes an argument."""
        if slot not in self._values:
            type = self._schedule.types[slot]
            producer = self._schedule.producer(slot)
            if isinstance(type, TensorType) or not _can_copy(producer):
                self._values[slot] = self.builder.argument(type, at=producer.op.location)
            else:
                self.add_step(producer)
        return self._values[slot]

    def add_step(self, step: Step) -> None:
        if not _can_copy(step):
            for slot in step.results:
                self.value(slot)
            return
        if any(slot in self._values for slot in step.results):
            return
        op = step.op
        operands = [self.value(slot) for slot in step.operands]
        types = [self._schedule.types[slot] for slot in step.results]
        results = self.builder.add(op.name, operands, types, attributes=op.attributes, at=op.location)
        self._values.update(zip(step.results, results, strict=True))

    def add_filler(self, filler: Filler) -> None:
        rows, columns = self._grid
        # One row, and so one page, for each core.
        shape = (rows * columns, filler.size // _BYTES_PER_BF16)
        type = tensor_type(shape, DType.BF16, tiled=False, buffer=Buffer.L1, grid=self._grid)
        name = "gap" if filler.freed else "program cache"
        value = self.builder.argument(type, at=name)
        if filler.freed:
            self.builder.deallocate(value, at=name)


def _can_copy(step: Step) -> bool:
    """Whether the step is an op that means the same outside its own function."""
    return step.op.name not in (ARGUMENT, HOST_CALL, RETURN) and step.op.name not in STRUCTURAL_OPS
