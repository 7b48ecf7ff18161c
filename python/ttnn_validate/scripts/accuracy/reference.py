"""The NumPy half of an accuracy script: the reference graph's ops, as calls of their host semantics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...golden.inputs import Inputs
from ...host.calls import Activation, array_dtype, host_call
from ...host.node import Node
from ...host.semantics import OpRole
from ..python_source import trailing_comment
from .data import DataPrinter
from .library import Library


def reference_name(value: int) -> str:
    """The variable that holds a value of the reference graph."""
    return f"r{value}"


class ReferenceWriter:
    """Writes each op of the reference once, when one of its values is first needed."""

    def __init__(self, inputs: Inputs, library: Library, printer: DataPrinter) -> None:
        self.graph = inputs.reference or inputs.graph
        self._inputs = inputs
        self._library = library
        self._print = printer
        self._positions = {node: position for position, node in enumerate(self.graph.nodes)}
        self._written: set[Node] = set()

    def lines(self, values: Sequence[int]) -> Iterator[str]:
        """The ops that these values need, and that are not written yet."""
        for node in sorted(self._claim_producers(values), key=self._positions.__getitem__):
            yield from self._statements(node)

    def _claim_producers(self, values: Sequence[int]) -> list[Node]:
        needed = []
        waiting = list(values)
        while waiting:
            node = self.graph.producers[waiting.pop()]
            if node not in self._written:
                self._written.add(node)
                needed.append(node)
                waiting += self.graph.operands(node)
        return needed

    def _statements(self, node: Node) -> Iterator[str]:
        remark = trailing_comment(str(node.op.place)) if node.role is OpRole.COMPUTE else ""
        source = self._source(node)
        names = [reference_name(value) for value in node.outputs]
        if len(names) == 1:
            yield f"{names[0]} = {self._typed(node, source, node.outputs[0])}{remark}"
            return
        yield f"{', '.join(names)} = {source}{remark}"
        for name, value in zip(names, node.outputs, strict=True):
            yield f"{name} = {self._typed(node, name, value)}"

    def _source(self, node: Node) -> str:
        if node.is_argument:
            position = self.graph.arguments.index(node.outputs[0])
            return self._print.stored(self._inputs.at(position))
        call = host_call(node.op, node.destinations)
        arguments = []
        for operand in call.operands:
            arguments.append("None" if operand is None else reference_name(node.inputs[operand]))
        for position, activations in enumerate(call.before[: len(arguments)]):
            arguments[position] = self._activated(arguments[position], activations)
        if node.role is OpRole.STORE:
            return ", ".join(arguments[: len(node.outputs)])
        if call.semantics.collective:
            # It takes the values of all chips, and the mesh is 1x1.
            arguments = [argument if argument == "None" else f"{argument}[None, None]" for argument in arguments]
        for name, value in call.keywords.items():
            if name.isidentifier():
                arguments.append(f"{name}={self._print(value)}")
        function = self._library.name(call.semantics.function)
        return self._activated(f"{function}({', '.join(arguments)})", call.after)

    def _activated(self, source: str, activations: Sequence[Activation]) -> str:
        for activation in activations:
            arguments = [source, *map(self._print, activation.parameters)]
            source = f"{self._library.name(activation.function)}({', '.join(arguments)})"
        return source

    def _typed(self, node: Node, source: str, value: int) -> str:
        """`source`, in the shape and the data type that the value declares."""
        type = self.graph.types[value]
        dtype = array_dtype(type.dtype).name
        if node.role is OpRole.STORE:
            operand_dtype = array_dtype(self.graph.types[node.inputs[0]].dtype)
            return source if operand_dtype == dtype else f"{source}.astype({dtype!r})"
        if value in self.graph.prepared:
            # Prepared weights keep the shape that they came with.
            return source
        if dtype == "float32":
            return f"shaped({source}, {type.shape})"
        return f"shaped({source}, {type.shape}, {dtype!r})"
