"""One function of a standalone accuracy script: reference ops and TT-NN calls in turn."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ...device.calls import Array as Elements
from ...device.calls import Expression
from ...device.plan import Planner
from ...device.tensors import tensor_of
from ...golden.checkpoints import checkpoints
from ...golden.goldens import Golden, output_key
from ...golden.inputs import Inputs
from ...golden.ties import RANKING_OPS
from ...host.calls import Activation, array_dtype, host_call
from ...host.dataflow import Node
from ...host.exact import Array, NotComputable
from ...host.interpreter import run
from ...host.semantics import OpRole
from ...model.accuracy import Accuracy
from ...model.schedule import DEALLOCATE, RETURN, Schedule, Step
from ...model.text import printable
from ..python_source import SourcePrinter, comment
from .library import Library

_LARGEST_LITERAL = 16


class DataPrinter(SourcePrinter):
    """Large arrays go to the data file, each content once, so that tied weights share an entry."""

    def __init__(self) -> None:
        super().__init__()
        self.arrays: dict[str, Array] = {}
        self._keys: dict[tuple[object, ...], str] = {}

    def forget_names(self) -> None:
        """Each function defines its own configurations."""
        super().__init__()

    def stored(self, array: Array, key: str = "constant") -> str:
        array = np.array(array, order="C")
        identity = array.dtype, array.shape, hashlib.sha256(array.reshape(-1).view(np.uint8).data).digest()
        if identity not in self._keys:
            self._keys[identity] = f"{key}_{len(self.arrays)}" if key in self.arrays else key
            self.arrays[self._keys[identity]] = array
        return f"data[{self._keys[identity]!a}]"

    def __call__(self, expression: Expression, operands: Sequence[str] = ()) -> str:
        if isinstance(expression, np.ndarray):
            return self(Elements(expression))
        if isinstance(expression, Elements) and expression.elements.size > _LARGEST_LITERAL:
            return self.stored(expression.elements)
        return super().__call__(expression, operands)


class FunctionWriter:
    def __init__(self, schedule: Schedule, inputs: Inputs, library: Library, printer: DataPrinter) -> None:
        self._schedule, self._inputs, self._library, self._print = schedule, inputs, library, printer
        self._graph, self._twin, self._plan = (
            inputs.graph,
            inputs.reference or inputs.graph,
            Planner(skips_host_data=False),
        )
        self._bound: set[int] = set()
        self._written: set[Node] = set()

    def lines(self, goldens: dict[int, list[Golden]], accuracy: Accuracy, qualified: bool) -> Iterator[str]:
        graph, twin, points = self._graph, self._twin, checkpoints(self._inputs, accuracy.blames)
        for position, value in enumerate(graph.arguments):
            self._print.stored(self._inputs.exact(value), f"arg{position}")
        nodes = {node.step: node for node in graph.nodes if not node.on_cpu}
        ranked = [node for node in graph.nodes if node.op.name.partition(".")[2] in RANKING_OPS]
        indices = {
            value for node in ranked for value in graph.descendants(node) if not graph.types[value].dtype.is_float
        }
        outputs = {position: value for position, value in enumerate(twin.outputs) if value in points.computable}
        group: list[str] = []
        for step in (self._schedule.steps[index] for index in graph.entry.steps):
            group += self._ttnn(step)
            for value in nodes[step.index].outputs if step.index in nodes else ():
                wanted = [f"r{points.pairs[value]}"] if value in points.pairs else []
                wanted += [self._print.stored(golden.stored.load(), "golden") for golden in goldens.get(value, ())]
                if not wanted:
                    continue
                yield from self._reference([points.pairs[value]] if value in points.pairs else [])
                yield from group
                slot, tie = graph.slot(self._schedule, value), ", may_tie=True" * (value in indices)
                yield from (f"check({printable(str(step.op.place))!a}, t{slot}, {golden}{tie})" for golden in wanted)
                yield ""
                group = []
        yield from group
        yield from self._reference(list(outputs.values()))
        prefix = f"{graph.entry.function.name}/" * qualified
        named = (f"{prefix + output_key(twin, position)!a}: r{value}" for position, value in outputs.items())
        yield f"return {{{', '.join(named)}}}"

    def _ttnn(self, step: Step) -> Iterator[str]:
        op, schedule = step.op, self._schedule
        ended = list(step.releases) if op.name != RETURN else []
        if op.name == DEALLOCATE:
            # TT-NN frees a buffer with the last handle on it.
            ended += [slot for slot in step.operands if schedule.users[slot][-1] == step.index]
            ended = [slot for slot in ended if slot in step.releases or not schedule.is_retained(slot, step.index)]
        elif op.name != RETURN:
            call = self._call(step)
            yield from self._print.take_definitions()
            names = ", ".join(f"t{slot}" for slot in step.results) + ", *_" * (len(step.results) > 1)
            self._bound.update(step.results)
            yield from [f"{names} = {call}" if names else call] * (call != "None" or bool(names))
        if ended := [slot for slot in dict.fromkeys(ended) if slot in self._bound]:
            self._bound.difference_update(ended)
            yield f"del {', '.join(f't{slot}' for slot in ended)}"

    def _call(self, step: Step) -> str:
        graph, plan = self._graph, self._plan(step.op)
        if step.results and step.results[0] in graph.arguments:
            arrays = [self._inputs.exact(step.results[0])]
        elif step.index in graph.cpu_results:
            arrays = run(graph, self._inputs.exact, graph.cpu_results[step.index])
        elif plan.runnable:
            return self._print(plan.expression, [f"t{slot}" for slot in step.operands])
        else:
            raise NotComputable(f"{step.op.place} cannot be called: {plan.unchecked or 'an operand is on the host'}")
        made = [tensor_of(array, self._schedule.tensor(slot)) for array, slot in zip(arrays, step.results, strict=True)]
        return self._print(made[0] if len(made) == 1 else made)

    def _reference(self, values: Sequence[int]) -> Iterator[str]:
        """The ops that these values need, and that are not written yet."""
        twin, stack, needed = self._twin, list(values), set()
        while stack:
            if (node := twin.producers[stack.pop()]) not in self._written:
                self._written.add(node)
                needed.add(node)
                stack += twin.operands(node)
        for node in sorted(needed, key=self._order.__getitem__):
            remark = f"  {comment(str(node.op.place)[:200])}" * (node.role is OpRole.COMPUTE)
            names = [f"r{value}" for value in node.outputs]
            if len(names) == 1:
                yield f"{names[0]} = {self._typed(node, self._numpy(node), node.outputs[0])}{remark}"
            else:
                yield f"{', '.join(names)} = {self._numpy(node)}{remark}"
                yield from (f"r{value} = {self._typed(node, f'r{value}', value)}" for value in node.outputs)

    @cached_property
    def _order(self) -> dict[Node, int]:
        return {node: position for position, node in enumerate(self._twin.nodes)}

    def _numpy(self, node: Node) -> str:
        if node.is_argument:
            return self._print.stored(self._inputs.at(self._twin.arguments.index(node.outputs[0])))
        call = host_call(node.op, node.destinations)
        operands = ["None" if position is None else f"r{node.inputs[position]}" for position in call.operands]
        for position, activations in enumerate(call.before[: len(operands)]):
            operands[position] = self._activated(operands[position], activations)
        if node.role is OpRole.STORE:
            return ", ".join(operands[: len(node.outputs)])
        if call.semantics.collective:
            operands[0] += "[None, None]"
        arguments = [
            *operands,
            *(f"{name}={self._print(value)}" for name, value in call.keywords.items() if name.isidentifier()),
        ]
        return self._activated(f"{self._library.name(call.semantics.function)}({', '.join(arguments)})", call.after)

    def _activated(self, source: str, activations: Sequence[Activation]) -> str:
        for activation in activations:
            arguments = [source, *map(self._print, activation.parameters)]
            source = f"{self._library.name(activation.function)}({', '.join(arguments)})"
        return source

    def _typed(self, node: Node, source: str, value: int) -> str:
        type = self._twin.types[value]
        dtype = array_dtype(type.dtype).name
        if node.role is not OpRole.STORE:
            return f"shaped({source}, {type.shape}{f', {dtype!r}' * (dtype != 'float32')})"
        return source if array_dtype(self._twin.types[node.inputs[0]].dtype) == dtype else f"{source}.astype({dtype!r})"
