"""Builds edits that keep a program well-formed. Handlers say what should change; this says how."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from ..dialect.attributes import SINGLE_CHIP
from ..ir.attributes import make_attributes
from ..ir.builder import GET_DEVICE
from ..ir.conversions import conversion_steps, restated_attributes
from ..ir.type_builder import DEVICE_TYPE
from ..model.attributes import Attributes
from ..model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ..model.location import Location
from ..model.program import Op, Program, Value
from ..model.schedule import DEALLOCATE, RETURN
from ..model.types import TensorType, Type
from .meaning import harm_of
from .meaning.index import ProgramIndex
from .op_parts import new_op, positions_of, updated


class Inapplicable(Exception):
    """This edit cannot be made here. The proposal is dropped."""


class Rewriter:
    """Collects the edits of one fix. Methods take ops of the original program, and see what earlier calls did."""

    def __init__(self, program: Program, index: ProgramIndex | None = None) -> None:
        """Many rewriters of one program may share its `index`."""
        self._index = index or ProgramIndex(program)
        self._ops = self._index.ops
        self._changed: dict[int, Op] = {}
        self._removed: set[int] = set()
        self._before: dict[int, list[Op]] = defaultdict(list)
        self._after: dict[int, list[Op]] = defaultdict(list)
        self._types: dict[int, Type] = {}
        self._redefinitions: dict[str, Redefine] = {}
        self._first_given_a_device: dict[str, int] = {}
        """By function, the id of the op beside which a `get_device` was added."""
        self._fresh_ids = count(-1, -1)

    def current(self, op: Op) -> Op:
        """The op as the edits so far have left it."""
        if op.id < 0 or op.id in self._removed:
            raise Inapplicable("the op is not in the text")
        op = self._changed.get(op.id, self._ops[op.id])
        return replace(op, operands=self._retyped(op.operands), results=self._retyped(op.results))

    def users(self, value: Value) -> list[Op]:
        """The ops that still take this value, in order, `deallocate` included."""
        originals = self._index.users(value)
        ops = [self.current(op) for op in originals if op.id not in self._removed]
        return [op for op in ops if positions_of(value, op)]

    def set_attributes(self, op: Op, texts: Mapping[str, str | None]) -> None:
        """Give each attribute this MLIR text, or with None remove it."""
        op = self.current(op)
        self._changed[op.id] = replace(op, attributes=make_attributes(updated(op.attributes.texts, texts)))

    def convert_operands(self, op: Op, types: Mapping[int, TensorType]) -> None:
        """Hand the op converted copies of the operands at these positions, and free the copies after it."""
        op = self.current(op)
        copies: dict[tuple[Value, TensorType], Value] = {}
        for position, type in types.items():
            value = op.operands[position]
            if (value, type) not in copies:
                copy = self.convert(value, type, ops=self.before(op), near=op)
                if copy != value and op.name != RETURN:
                    self.after(op).append(self.deallocation(copy, op.location))
                copies[value, type] = copy
            self.set_operand(op, position, copies[value, type])

    def convert_results(self, op: Op, types: Mapping[int, TensorType]) -> None:
        """Have the op give these types, and convert back to what its users expect."""
        for position, type in types.items():
            op = self.current(op)
            declared = op.results[position]
            if not self._steps(type, declared.tensor):
                continue
            made = self.new_value(type)
            self.set_results(op, _with_value(op.results, position, made))
            back: list[Op] = []
            self.convert(made, declared.tensor, ops=back, near=op, into=declared)
            back.append(self.deallocation(made, op.location))
            self.after(op)[:0] = back

    def retype_result(self, op: Op, position: int, type: TensorType) -> None:
        """Change a result's type for its users too. The caller sees to those that cannot take it."""
        op = self.current(op)
        if op.results[position].id < 0:
            raise Inapplicable("its result is already converted")
        self._types[op.results[position].id] = type
        self.set_results(op, self._retyped(op.results))

    def set_operand(self, op: Op, position: int, value: Value) -> None:
        op = self.current(op)
        self._changed[op.id] = replace(op, operands=_with_value(op.operands, position, value))

    def set_results(self, op: Op, results: tuple[Value, ...]) -> None:
        self._changed[op.id] = replace(self.current(op), results=results)
        type = results[0].type
        if isinstance(type, TensorType):
            # Older releases repeat the result's type in attributes, which must follow it.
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
        """The new ops that will stand after this one. Add to the list."""
        if op.name == RETURN or op.id < 0:
            raise Inapplicable("nothing can follow it")
        return self._after[op.id]

    def new_value(self, type: Type) -> Value:
        return Value(next(self._fresh_ids), type)

    def deallocation(self, value: Value, location: Location) -> Op:
        """A new op that frees the value. Add it to `before` or `after` an op."""
        return new_op(DEALLOCATE, location, operands=(value,), attributes=make_attributes({"force": "false"}))

    def convert(self, value: Value, type: TensorType, ops: list[Op], near: Op, into: Value | None = None) -> Value:
        """Add to `ops` what turns `value` into `type`, at the location of `near`. `into` names the last result."""
        steps = self._steps(value.tensor, type)
        source = value
        for number, (name, made, texts) in enumerate(steps, start=1):
            operands: tuple[Value, ...] = (source,)
            if name == "ttnn.to_device":
                operands += (self._device(near, ops),)
            is_last = number == len(steps)
            result = into if into and is_last else self.new_value(made)
            if self._index.restates_types:
                texts = {**texts, **restated_attributes(name, made)}
            attributes = make_attributes(texts)
            ops.append(new_op(name, near.location, operands=operands, results=(result,), attributes=attributes))
            if source != value:
                ops.append(self.deallocation(source, near.location))
            source = result
        return source

    def edits(self) -> list[Edit]:
        """All that was asked for. Raises `Inapplicable` if that is nothing, or changes what the graph means."""
        changed = [self.current(op) for op in self._changed.values() if op.id not in self._removed]
        for op in changed:
            _verify(op)
        edits: list[Edit] = [Rewrite(op) for op in changed if op != self._ops[op.id]]
        for op_id, ops in self._after.items():
            edits += [Insert(before=op_id + 1, op=op) for op in ops]
        for op_id, ops in self._before.items():
            edits += [Insert(before=op_id, op=op) for op in ops]
        edits += [Remove(op_id) for op_id in sorted(self._removed)]
        edits += self._redefinitions.values()
        if not edits:
            raise Inapplicable("nothing would change")
        if harm := harm_of(self._index, edits):
            raise Inapplicable(harm)
        return edits

    def _steps(self, source: TensorType, target: TensorType) -> list[tuple[str, TensorType, dict[str, str]]]:
        try:
            return conversion_steps(source, target)
        except ValueError as error:
            raise Inapplicable(str(error)) from None

    def _retyped(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(Value(value.id, self._types.get(value.id, value.type)) for value in values)

    def _device(self, near: Op, ops: list[Op]) -> Value:
        """A device that is defined before `near`. If there is none, a `get_device` is added to `ops`."""
        if defined := self._index.device_before(near):
            return defined
        function = self._index.function_of(near.id).name
        first = self._first_given_a_device.setdefault(function, near.id)
        earlier = [*self._before.get(first, ()), *self._after.get(first, ())] if first < near.id else []
        added: list[Value] = [value for op in earlier + ops for value in op.results]
        for value in added:
            if value.type == DEVICE_TYPE:
                return value
        device = self.new_value(DEVICE_TYPE)
        ops.append(new_op(GET_DEVICE, near.location, results=(device,), attributes=self._mesh_attributes()))
        return device

    def _mesh_attributes(self) -> Attributes:
        """Those of the program's first `get_device`, or else those for one chip."""
        for op in self._ops:
            if op.name == GET_DEVICE:
                return op.attributes
        return make_attributes(dict(SINGLE_CHIP))


def _with_value(values: tuple[Value, ...], position: int, value: Value) -> tuple[Value, ...]:
    return (*values[:position], value, *values[position + 1 :])


def _verify(op: Op) -> None:
    """Checks what tt-mlir's verifier asks and TT-NN does not."""
    if op.name != "ttnn.to_layout":
        return
    source = op.operands[0].tensor.layout
    result = op.results[0].tensor.layout
    if source and result and (source.buffer, source.memory_layout) != (result.buffer, result.memory_layout):
        raise Inapplicable("to_layout may not move a tensor")
