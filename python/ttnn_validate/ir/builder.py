"""Builds a `Program` of one function, op by op.

    builder = ProgramBuilder()
    x = builder.argument(tensor_type((64, 128), DType.BF16), at="x")
    y = builder.op("ttnn.softmax", x, dimension=1, compute_config=attributes.compute_config("hifi2"))
    program = builder.finish(y)

Types come from `ir.type_builder`, and attributes from `dialect.attributes`. `Graph.of_program` makes the result ready
to run, and `print_program` gives its text.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..dialect.attributes import SINGLE_CHIP, boolean, integer, number
from ..model.attributes import NO_ATTRIBUTES, Attributes
from ..model.location import UNKNOWN_LOCATION, Location
from ..model.program import Argument, Function, Op, Program, Value
from ..model.schedule import DEALLOCATE, RETURN
from ..model.types import TensorType, Type
from .attributes import make_attributes
from .locations import named_location
from .type_builder import DEVICE_TYPE

GET_DEVICE = "ttnn.get_device"

AttributeValue = str | bool | int | float | None
"""A string is MLIR text, an int is an `si32`, a float is an `f32`, and None leaves the attribute out."""
GivenAttributes = Mapping[str, AttributeValue]
Where = Location | str
"""A location, or the name of one."""

_UNNUMBERED = -1


class ProgramBuilder:
    """Collects arguments and ops in the order in which they are added, and numbers their values."""

    def __init__(
        self,
        function_name: str = "main",
        *,
        function_attributes: GivenAttributes = NO_ATTRIBUTES,
        module_attributes: GivenAttributes = NO_ATTRIBUTES,
    ) -> None:
        self._function_name = function_name
        self._function_attributes = _attributes(function_attributes)
        self._module_attributes = _attributes(module_attributes)
        self._arguments: list[Argument] = []
        self._ops: list[Op] = []
        self._value_ids = itertools.count()
        self._device: Value | None = None

    @property
    def op_count(self) -> int:
        return len(self._ops)

    def argument(
        self, type: Type, *, at: Where = UNKNOWN_LOCATION, attributes: GivenAttributes = NO_ATTRIBUTES
    ) -> Value:
        """Adds an argument to the function. That may be done between ops."""
        value = self._new_value(type)
        self._arguments.append(Argument(value, _attributes(attributes), _location(at)))
        return value

    def op(
        self,
        name: str,
        /,
        *operands: Value,
        result: Type | None = None,
        at: Where = UNKNOWN_LOCATION,
        **attributes: AttributeValue,
    ) -> Value:
        """Adds an op with one result, which by default has the first operand's type. `name` includes the dialect."""
        if result is None:
            if not operands:
                raise ValueError(f"{name} has no operand to take its result type from; give `result`")
            result = operands[0].type
        (value,) = self.add(name, operands, [result], attributes=attributes, at=at)
        return value

    def add(
        self,
        name: str,
        operands: Sequence[Value],
        result_types: Sequence[Type],
        *,
        attributes: GivenAttributes = NO_ATTRIBUTES,
        at: Where = UNKNOWN_LOCATION,
    ) -> tuple[Value, ...]:
        """Adds an op with any number of results. `attributes` may be those of an op of another program."""
        results = tuple(self._new_value(type) for type in result_types)
        op = Op(
            id=_UNNUMBERED,
            name=name,
            operands=tuple(operands),
            results=results,
            attributes=_attributes(attributes),
            location=_location(at),
        )
        self._ops.append(op)
        return results

    def device(self, *, at: Where = UNKNOWN_LOCATION) -> Value:
        """One chip, for ops that take the device. The first call adds the op that gets it."""
        if self._device is None:
            self._device = self._new_value(DEVICE_TYPE)
            self._ops.append(single_chip_device(self._device, _location(at)))
        return self._device

    def deallocate(self, value: Value, *, force: bool = False, at: Where = UNKNOWN_LOCATION) -> None:
        self._ops.append(_deallocation(value, force, _location(at)))

    def finish(self, *results: Value, at: Where = UNKNOWN_LOCATION, free_temporaries: bool = False) -> Program:
        """The program that returns `results`. The builder stays as it is, so more ops may follow for another.

        With `free_temporaries`, each tensor that an op makes is deallocated after its last use, as tt-mlir does it.
        """
        body = list(self._with_deallocations(results)) if free_temporaries else self._ops
        ending = Op(id=_UNNUMBERED, name=RETURN, operands=results, results=(), location=_location(at))
        ops = tuple(replace(op, id=position) for position, op in enumerate([*body, ending]))
        function = Function(self._function_name, tuple(self._arguments), ops, attributes=self._function_attributes)
        return Program((function,), self._module_attributes)

    def _new_value(self, type: Type) -> Value:
        return Value(next(self._value_ids), type)

    def _with_deallocations(self, returned: Sequence[Value]) -> Iterator[Op]:
        last_user = {value: op for op in self._ops for value in (*op.results, *op.operands)}
        kept = {*returned, *(argument.value for argument in self._arguments)}
        already_freed = {op.operands[0] for op in self._ops if op.name == DEALLOCATE}
        for op in self._ops:
            yield op
            for value in dict.fromkeys((*op.operands, *op.results)):
                is_temporary = isinstance(value.type, TensorType) and value not in kept
                if is_temporary and last_user[value] is op and value not in already_freed:
                    yield _deallocation(value, force=False, location=UNKNOWN_LOCATION)


def single_chip_device(result: Value, location: Location = UNKNOWN_LOCATION) -> Op:
    """The op that gets a device of one chip."""
    return Op(
        id=_UNNUMBERED,
        name=GET_DEVICE,
        operands=(),
        results=(result,),
        attributes=make_attributes(SINGLE_CHIP),
        location=location,
    )


def _deallocation(value: Value, force: bool, location: Location) -> Op:
    attributes = _attributes({"force": force})
    return Op(id=_UNNUMBERED, name=DEALLOCATE, operands=(value,), results=(), attributes=attributes, location=location)


def _location(where: Where) -> Location:
    return named_location(where) if isinstance(where, str) else where


def _attributes(given: GivenAttributes) -> Attributes:
    if isinstance(given, Attributes):
        return given
    return make_attributes({name: _text(name, value) for name, value in given.items() if value is not None})


def _text(name: str, value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return boolean(value)
    if isinstance(value, int):
        return integer(value)
    if isinstance(value, float):
        return number(value)
    # A list, say, has several spellings, and each op takes only one.
    raise TypeError(f"cannot tell how to spell {name} = {value!r}; write it with a function of dialect.attributes")
