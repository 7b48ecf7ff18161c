"""Writes tensor expressions out as the ops of one TTNN function."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace

from ..dialect.attributes import argument_type
from ..ir.attributes import make_attributes
from ..ir.builder import ProgramBuilder
from ..ir.locations import named_location
from ..ir.syntax import quote
from ..model.accuracy import OUTPUT_NAMES
from ..model.location import Location
from ..model.program import Program, Value
from .tensors import Operation, Tensor, TorchData


class Emitter:
    """Adds each expression to the function once, and makes arguments of the data that comes from PyTorch."""

    def __init__(self) -> None:
        self.sources: list[TorchData] = []
        """What each argument holds."""
        self._builder = ProgramBuilder("forward", function_attributes={"tt.function_type": quote("forward_device")})
        self._device = self._builder.device()
        self._arguments: dict[Hashable, Value] = {}
        self._results: dict[Operation, tuple[Value, ...]] = {}

    def is_new(self, tensor: Tensor) -> bool:
        """Whether it is the result of an op that has not been emitted."""
        return isinstance(tensor.origin, Operation) and tensor.origin not in self._results

    def emit(self, tensor: Tensor, location: Location) -> Value:
        """Adds the ops that the tensor still needs, all at `location`. Its own op comes last."""
        # No recursion: an LSTM is one aten op, and thousands of TTNN ops deep.
        pending = [tensor.origin] if self.is_new(tensor) else []
        while pending:
            operation = pending[-1]
            assert isinstance(operation, Operation)
            missing = next(filter(self.is_new, operation.operands), None)
            if missing:
                pending.append(missing.origin)
            else:
                self._add(operation, location)
                pending.pop()
        return self._value(tensor, location)

    def program(self, outputs: Mapping[Value, str]) -> Program:
        """`outputs` gives each result a name, which may be empty."""
        program = self._builder.finish(*outputs, free_temporaries=True)
        if not any(outputs.values()):
            return program
        (function,) = program.functions
        names = f"[{', '.join(map(quote, outputs.values()))}]"
        attributes = make_attributes({**function.attributes.texts, OUTPUT_NAMES: names})
        return replace(program, functions=(replace(function, attributes=attributes),))

    def _value(self, tensor: Tensor, user: Location) -> Value:
        if isinstance(tensor.origin, Operation):
            return self._results[tensor.origin][tensor.index]
        return self._argument(tensor, user)

    def _add(self, operation: Operation, location: Location) -> None:
        operands = [self._value(operand, location) for operand in operation.operands]
        if operation.takes_device:
            operands.append(self._device)
        self._results[operation] = self._builder.add(
            f"ttnn.{operation.name}",
            operands,
            [form.type for form in operation.results],
            attributes=dict(sorted(operation.attributes.items())),
            at=location,
        )

    def _argument(self, tensor: Tensor, user: Location) -> Value:
        """The argument that holds this data in this form. Its source line is that of its first use."""
        source = tensor.origin
        assert isinstance(source, TorchData)
        key = id(source.value), source.variable, source.steps, tensor.type
        if key not in self._arguments:
            attributes = {"ttcore.argument_type": argument_type(_kind(source)), "ttir.name": quote(source.name)}
            location = named_location(source.name, user.source)
            self._arguments[key] = self._builder.argument(tensor.type, at=location, attributes=attributes)
            self.sources.append(source)
        return self._arguments[key]


def _kind(source: TorchData) -> str:
    if not source.constant:
        return "input"
    return "parameter" if source.variable else "constant"
