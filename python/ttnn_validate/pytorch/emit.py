"""Writes tensor expressions out as the ops of one TTNN function."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from ..ir.attributes import make_attributes
from ..ir.locations import named_location
from ..ir.syntax import quote
from ..ir.type_builder import DEVICE_TYPE
from ..model.location import Location
from ..model.program import Argument, Function, Op, Program, Value
from ..model.schedule import DEALLOCATE, RETURN
from .tensors import Operation, Tensor, TorchData

_MESH = (("mesh_offset", "#ttnn<mesh_offset 0x0>"), ("mesh_shape", "#ttnn<mesh_shape 1x1>"))


class Emitter:
    def __init__(self) -> None:
        self.sources: list[TorchData] = []
        """For each argument."""
        self._ids = itertools.count()
        self._arguments: dict[Hashable, Argument] = {}
        self._results: dict[Operation, tuple[Value, ...]] = {}
        self._device = Value(next(self._ids), DEVICE_TYPE)
        self._ops = [Op(0, "ttnn.get_device", (), (self._device,), make_attributes(dict(_MESH)))]

    def is_new(self, tensor: Tensor) -> bool:
        return isinstance(tensor.origin, Operation) and tensor.origin not in self._results

    def emit(self, tensor: Tensor, location: Location) -> Value:
        """Whatever it needs that is not there yet comes at `location`, and its own op last."""
        # No recursion: an LSTM is one aten op, and thousands of TTNN ops deep.
        pending = [tensor.origin] if self.is_new(tensor) else []
        while pending:
            operation = pending[-1]
            assert isinstance(operation, Operation)
            if missing := next(filter(self.is_new, operation.operands), None):
                pending.append(missing.origin)
            else:
                self._add(operation, location)
                pending.pop()
        return self._value(tensor, location)

    def _value(self, tensor: Tensor, user: Location) -> Value:
        if isinstance(tensor.origin, Operation):
            return self._results[tensor.origin][tensor.index]
        return self._argument(tensor, user)

    def _add(self, operation: Operation, location: Location) -> None:
        operands = [self._value(operand, location) for operand in operation.operands]
        operands += [self._device] * operation.takes_device
        results = self._results[operation] = tuple(Value(next(self._ids), form.type) for form in operation.results)
        attributes = make_attributes(dict(sorted(operation.attributes.items())))
        self._ops.append(Op(0, f"ttnn.{operation.name}", tuple(operands), results, attributes, location))

    def program(self, outputs: Sequence[Value]) -> Program:
        ops = [*self._with_deallocations(outputs), Op(0, RETURN, tuple(outputs), ())]
        numbered = tuple(replace(op, id=position) for position, op in enumerate(ops))
        kind = make_attributes({"tt.function_type": '"forward_device"'})
        return Program((Function("forward", tuple(self._arguments.values()), numbered, attributes=kind),))

    def _argument(self, tensor: Tensor, user: Location) -> Value:
        """One for each form in which a source is used. Its source line is that of its first use."""
        source = tensor.origin
        assert isinstance(source, TorchData)
        key = id(source.value), source.variable, source.steps, tensor.type
        if key not in self._arguments:
            kind = "input" if not source.constant else "parameter" if source.variable else "constant"
            texts = {"ttcore.argument_type": f"#ttcore.argument_type<{kind}>", "ttir.name": quote(source.name)}
            value = Value(next(self._ids), tensor.type)
            self._arguments[key] = Argument(value, make_attributes(texts), named_location(source.name, user.source))
            self.sources.append(source)
        return self._arguments[key].value

    def _with_deallocations(self, outputs: Sequence[Value]) -> Iterator[Op]:
        last_use = {value: op for op in self._ops for value in (*op.results, *op.operands)}
        kept = {self._device, *outputs, *(argument.value for argument in self._arguments.values())}
        gently = make_attributes({"force": "false"})
        for op in self._ops:
            yield op
            for value in dict.fromkeys((*op.operands, *op.results)):
                if last_use[value] is op and value not in kept:
                    yield Op(0, DEALLOCATE, (value,), (), gently)
