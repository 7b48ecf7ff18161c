"""One op of a graph as a program of its own."""

from __future__ import annotations

from ...ir.builder import GET_DEVICE, ProgramBuilder
from ...model.program import Op, Program, Value
from ...model.schedule import Step
from ..inputs.graph import Graph


def alone(graph: Graph, step: Step, op: Op) -> Program:
    """A function of this op, which stands for the step's. Its tensors are arguments."""
    builder = ProgramBuilder(module_attributes=graph.program.attributes)
    given: dict[Value, Value] = {}
    for value, slot in zip(op.operands, step.operands, strict=True):
        if value in given:
            continue
        maker = graph.schedule.producer(slot).op
        if maker.name == GET_DEVICE:
            (given[value],) = builder.add(maker.name, (), [value.type], attributes=maker.attributes)
        else:
            given[value] = builder.argument(value.type)
    operands = [given[value] for value in op.operands]
    types = [value.type for value in op.results]
    return builder.finish(*builder.add(op.name, operands, types, attributes=op.attributes, at=op.location))
