"""A program made of a few steps of another. What they read from the rest becomes an argument."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...ir.attributes import make_attributes
from ...ir.locations import named_location
from ...ir.type_builder import tensor_type
from ...model.program import Argument, Function, Op, Program, Value
from ...model.schedule import ARGUMENT, DEALLOCATE, HOST_CALL, RETURN, Step
from ...model.scheduler import STRUCTURAL_OPS
from ...model.types import Buffer, DType, TensorType
from ..evaluation import Evaluation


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
    builder, steps = _Builder(evaluation), evaluation.graph.schedule.steps
    for part in parts:
        if isinstance(part, Filler):
            builder.add_filler(part)
        elif isinstance(part, Held):
            builder.value(part.slot)
        else:
            builder.add_step(steps[part])
    builder.add_step(last)
    returned = tuple(map(builder.value, last.operands if last.op.name == RETURN else last.results))
    ending = Op(-1, RETURN, returned, (), location=last.op.location)
    function = Function("main", tuple(builder.arguments), (*builder.ops, ending))
    return Program((function,), evaluation.graph.program.attributes)


class _Builder:
    def __init__(self, evaluation: Evaluation) -> None:
        self._schedule, self._grid = evaluation.graph.schedule, evaluation.outcome.grid
        self.arguments: list[Argument] = []
        self.ops: list[Op] = []
        self._defined: set[int] = set()

    def value(self, slot: int) -> Value:
        value, producer = Value(slot, self._schedule.types[slot]), self._schedule.producer(slot)
        if slot not in self._defined and not isinstance(value.type, TensorType) and _is_plain(producer):
            self.add_step(producer)
        elif slot not in self._defined:
            self._defined.add(slot)
            self.arguments.append(Argument(value, location=producer.op.location))
        return value

    def add_step(self, step: Step) -> None:
        if not _is_plain(step):
            for slot in step.results:
                self.value(slot)
        elif self._defined.isdisjoint(step.results):
            operands = tuple(map(self.value, step.operands))
            self._defined.update(step.results)
            self.ops.append(replace(step.op, operands=operands, results=tuple(map(self.value, step.results))))

    def add_filler(self, filler: Filler) -> None:
        rows, columns = self._grid
        # One row, and so one page, for each core.
        type = tensor_type((rows * columns, filler.size // 2), DType.BF16, False, Buffer.L1, self._grid)
        value, location = Value(-1 - filler.address, type), named_location("gap" if filler.freed else "program cache")
        self.arguments.append(Argument(value, location=location))
        if filler.freed:
            self.ops.append(Op(-1, DEALLOCATE, (value,), (), make_attributes({"force": "false"}), location))


def _is_plain(step: Step) -> bool:
    return step.op.name not in (ARGUMENT, HOST_CALL, RETURN) and step.op.name not in STRUCTURAL_OPS
