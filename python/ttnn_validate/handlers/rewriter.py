"""Builds edits that keep a program well-formed. Handlers say what should change; this says how."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import count

from ..ir.attributes import make_attributes
from ..ir.conversions import conversion_steps, restated_attributes, restates_types
from ..ir.type_builder import DEVICE_TYPE
from ..model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ..model.location import Location
from ..model.program import Function, Op, Program, Value
from ..model.schedule import DEALLOCATE
from ..model.types import TensorType, Type
from .meaning import harm_of

_SINGLE_CHIP = (("mesh_offset", "#ttnn<mesh_offset 0x0>"), ("mesh_shape", "#ttnn<mesh_shape 1x1>"))


class Inapplicable(Exception):
    """This edit cannot be made here. The proposal is dropped."""


class Rewriter:
    """Methods take ops of the original program, and see what earlier calls did to them."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._ops = list(program.ops())
        self._changed: dict[int, Op] = {}
        self._removed: set[int] = set()
        self._before: dict[int, list[Op]] = defaultdict(list)
        self._after: dict[int, list[Op]] = defaultdict(list)
        self._types: dict[int, Type] = {}
        self._redefinitions: dict[str, Redefine] = {}
        self._fresh_ids = count(-1, -1)

    def current(self, op: Op) -> Op:
        if op.id < 0 or op.id in self._removed:
            raise Inapplicable("the op is not in the text")
        op = self._changed.get(op.id, self._ops[op.id])
        return replace(op, operands=tuple(map(self._typed, op.operands)), results=tuple(map(self._typed, op.results)))

    def users(self, value: Value) -> list[Op]:
        """In order, `deallocate` included."""
        ops = (self.current(op) for op in self._users.get(value.id, ()) if op.id not in self._removed)
        return [op for op in ops if any(operand.id == value.id for operand in op.operands)]

    def set_attributes(self, op: Op, texts: Mapping[str, str | None]) -> None:
        """Give each attribute this MLIR text, or with None remove it."""
        op = self.current(op)
        merged = {name: text for name, text in {**op.attributes.texts, **texts}.items() if text is not None}
        self._changed[op.id] = replace(op, attributes=make_attributes(merged))

    def convert_operands(self, op: Op, types: Mapping[int, TensorType]) -> None:
        """Hand the op converted copies of the operands at these positions, and free the copies after it."""
        op = self.current(op)
        copies: dict[tuple[Value, TensorType], Value] = {}
        for position, type in types.items():
            value = op.operands[position]
            if (value, type) not in copies:
                copies[value, type] = self.convert(value, type, self.before(op), op)
                if copies[value, type] != value and op.name != "func.return":
                    self.after(op).append(self.deallocation(copies[value, type], op.location))
            self.set_operand(op, position, copies[value, type])

    def convert_results(self, op: Op, types: Mapping[int, TensorType]) -> None:
        """Have the op give these types, and convert back to what its users expect."""
        for position, type in types.items():
            op = self.current(op)
            declared = op.results[position]
            if not self._steps(type, declared.tensor):
                continue
            made = self.new_value(type)
            self.set_results(op, (*op.results[:position], made, *op.results[position + 1 :]))
            back: list[Op] = []
            self.convert(made, declared.tensor, back, op, into=declared)
            self.after(op)[:0] = [*back, self.deallocation(made, op.location)]

    def retype_result(self, op: Op, position: int, type: TensorType) -> None:
        """Change a result's type for its users too. The caller sees to those that cannot take it."""
        op = self.current(op)
        if op.results[position].id < 0:
            raise Inapplicable("its result is already converted")
        self._types[op.results[position].id] = type
        self.set_results(op, tuple(map(self._typed, op.results)))

    def set_operand(self, op: Op, position: int, value: Value) -> None:
        op = self.current(op)
        self._changed[op.id] = replace(op, operands=(*op.operands[:position], value, *op.operands[position + 1 :]))

    def set_results(self, op: Op, results: tuple[Value, ...]) -> None:
        self._changed[op.id] = replace(self.current(op), results=results)
        if isinstance(type := results[0].type, TensorType):
            restated = restated_attributes(None, type)
            self.set_attributes(op, {name: text for name, text in restated.items() if name in op.attributes})

    def remove(self, op: Op) -> None:
        self._removed.add(op.id)

    def redefine(self, old: TensorType, new: TensorType) -> None:
        """Correct a layout wherever the text spells it."""
        self._redefinitions[old.text] = Redefine(old, new)

    def before(self, op: Op) -> list[Op]:
        """The new ops that will stand before this one. Add to the list."""
        return self._before[op.id]

    def after(self, op: Op) -> list[Op]:
        if op.name == "func.return" or op.id < 0:
            raise Inapplicable("nothing can follow it")
        return self._after[op.id]

    def new_value(self, type: Type) -> Value:
        return Value(next(self._fresh_ids), type)

    def deallocation(self, value: Value, location: Location) -> Op:
        return Op(-1, DEALLOCATE, (value,), (), make_attributes({"force": "false"}), location)

    def convert(self, value: Value, type: TensorType, ops: list[Op], near: Op, into: Value | None = None) -> Value:
        """Add to `ops` what turns `value` into `type`, at the location of `near`. `into` names the last result."""
        steps, source = self._steps(value.tensor, type), value
        for number, (name, made, texts) in enumerate(steps, 1):
            operands = (source, self._device(near, ops)) if name == "ttnn.to_device" else (source,)
            result = into if into and number == len(steps) else self.new_value(made)
            restated = restated_attributes(name, made) if self._restates_types else {}
            ops.append(Op(-1, name, operands, (result,), make_attributes({**texts, **restated}), near.location))
            if source != value:
                ops.append(self.deallocation(source, near.location))
            source = result
        return source

    def edits(self) -> list[Edit]:
        """All that was asked for. Raises `Inapplicable` if that is nothing, or changes what the graph means."""
        changed = [self.current(op) for op in self._changed.values() if op.id not in self._removed]
        rewrites = [Rewrite(op) for op in changed if op != self._ops[op.id]]
        for op in changed:
            self._verify(op)
        inserts = [Insert(op_id + 1, op) for op_id, ops in self._after.items() for op in ops]
        inserts += [Insert(op_id, op) for op_id, ops in self._before.items() for op in ops]
        edits: list[Edit] = [*rewrites, *inserts, *map(Remove, sorted(self._removed)), *self._redefinitions.values()]
        if not edits:
            raise Inapplicable("nothing would change")
        if harm := harm_of(self._program, edits):
            raise Inapplicable(harm)
        return edits

    def _steps(self, source: TensorType, target: TensorType) -> list[tuple[str, TensorType, dict[str, str]]]:
        try:
            return conversion_steps(source, target)
        except ValueError as error:
            raise Inapplicable(str(error)) from None

    def _typed(self, value: Value) -> Value:
        return Value(value.id, self._types[value.id]) if value.id in self._types else value

    def _verify(self, op: Op) -> None:
        """What tt-mlir's verifier asks that TT-NN does not."""
        if op.name == "ttnn.to_layout":
            source, result = op.operands[0].tensor.layout, op.results[0].tensor.layout
            if source and result and (source.buffer, source.memory_layout) != (result.buffer, result.memory_layout):
                raise Inapplicable("to_layout may not move a tensor")

    def _device(self, near: Op, ops: list[Op]) -> Value:
        function = self._functions[near.id]
        earlier = [op for op in function.ops if op.id < near.id] + ops
        values = [argument.value for argument in function.arguments] + [v for op in earlier for v in op.results]
        if device := next((value for value in values if value.type == DEVICE_TYPE), None):
            return device
        model = next((op.attributes for op in self._ops if op.name == "ttnn.get_device"), None)
        attributes = make_attributes(dict(_SINGLE_CHIP)) if model is None else model
        ops.append(Op(-1, "ttnn.get_device", (), (self.new_value(DEVICE_TYPE),), attributes, near.location))
        return ops[-1].results[0]

    @cached_property
    def _functions(self) -> dict[int, Function]:
        return {op.id: function for function in self._program.functions for op in function.ops}

    @cached_property
    def _users(self) -> dict[int, list[Op]]:
        users = defaultdict(list)
        for op in self._ops:
            for value_id in {value.id for value in op.operands}:
                users[value_id].append(op)
        return users

    @cached_property
    def _restates_types(self) -> bool:
        return restates_types(self._ops)
