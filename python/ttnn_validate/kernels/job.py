"""One op of a graph as a program of its own, and what comes of running that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.node import Node
from ..ir.builder import ProgramBuilder
from ..model.failure import Kind
from ..model.program import Program, Value
from ..model.schedule import Schedule
from ..model.types import DEVICE_TYPE_TEXT
from ..runtime.tensor_io import Elements


class NoJob(Exception):
    """The op cannot be run by itself."""


@dataclass(frozen=True, slots=True)
class Job:
    """A program of one function, whose last op is the one that matters, and an array for each argument."""

    program: Program
    arguments: tuple[Array, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    """What one simulator made of a job."""

    chip: str
    results: tuple[Elements, ...] | None = None
    """None if it did not run to its end."""
    cause: str = ""
    fault: Kind | None = None
    """Set if the op is to blame for that, and not the simulator."""
    is_repeatable: bool = True
    """It does not depend on the clock or on the state of the machine."""


def make_job(schedule: Schedule, graph: Dataflow, node: Node, operands: Mapping[int, Array]) -> Job:
    """The node on these arrays, which are given by value. The program returns its outputs. Raises `NoJob`."""
    copier = _Copier(graph, operands)
    step = schedule.steps[node.step]
    given = copier.operands_of(node)
    made = copier.add(node, given)
    by_slot = dict(zip((*step.operands, *step.results), (*given, *made), strict=True))
    outputs = [by_slot[graph.slot(schedule, value)] for value in node.outputs]
    return Job(copier.builder.finish(*outputs), tuple(copier.arguments))


class _Copier:
    """Copies one node into a new program. Locations are left out, so that equal ops give equal programs."""

    def __init__(self, graph: Dataflow, operands: Mapping[int, Array]) -> None:
        self.builder = ProgramBuilder()
        self.arguments: list[Array] = []
        self._graph = graph
        self._operands = operands
        self._copies: dict[int, Value] = {}

    def operands_of(self, node: Node) -> list[Value]:
        given = []
        for value, operand in zip(node.inputs, node.op.operands, strict=True):
            if value not in self._graph.types:
                given.append(self._device(operand))
                continue
            if value not in self._copies:
                self._copies[value] = self._tensor(value, self._operands[value])
            given.append(self._copies[value])
        return given

    def add(self, node: Node, operands: list[Value]) -> tuple[Value, ...]:
        types = [result.type for result in node.op.results]
        return self.builder.add(node.op.name, operands, types, attributes=node.op.attributes)

    def _tensor(self, value: int, array: Array) -> Value:
        if value in self._graph.prepared:
            return self._prepared_again(self._graph.producers[value], array)
        type = self._graph.types[value]
        if array.size != type.volume:
            raise NoJob(f"its operand of {type} has {array.size:,} elements")
        self.arguments.append(array.reshape(type.shape))
        return self.builder.argument(type)

    def _prepared_again(self, node: Node, weights: Array) -> Value:
        """The host holds prepared weights as they came, since only TT-NN knows their order."""
        source = self._tensor(node.inputs[0], weights)
        devices = [self._device(operand) for operand in node.op.operands[1:]]
        return self.add(node, [source, *devices])[0]

    def _device(self, operand: Value) -> Value:
        if operand.type.text != DEVICE_TYPE_TEXT:
            raise NoJob(f"it takes a {operand.type.text}, which exists only in the whole graph")
        return self.builder.device()
