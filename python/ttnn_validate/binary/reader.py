"""`.ttnv` bytes to `Program`."""

from __future__ import annotations

from itertools import count, islice
from typing import Any

from ..ir.attributes import parse_attribute
from ..ir.interning import Interned
from ..ir.locations import parse_location
from ..ir.types import parse_type
from ..model.attributes import Attributes
from ..model.errors import BinaryError
from ..model.location import Location
from ..model.program import Argument, Function, GoldenTensor, Op, Program, Value
from ..model.types import DType, Type
from .schema import FORMAT_VERSION, BinarySlot, DictionarySlot, FunctionSlot, GoldenSlot, is_ttnv
from .tables import CheckedBytes, Table

_OP_COLUMNS = (
    FunctionSlot.OP_NAMES,
    FunctionSlot.OP_ATTRIBUTES,
    FunctionSlot.OP_LOCATIONS,
    FunctionSlot.OP_LINES,
    FunctionSlot.OP_OPERAND_COUNTS,
    FunctionSlot.OP_RESULT_COUNTS,
)


def read_ttnv(data: bytes) -> Program:
    if not is_ttnv(data):
        raise BinaryError("this is not a .ttnv binary")
    root = CheckedBytes(data).root()
    version = root.number(BinarySlot.FORMAT_VERSION)
    if version > FORMAT_VERSION:
        raise BinaryError(f"the binary has format {version}, and this release reads up to {FORMAT_VERSION}; upgrade it")
    try:
        if version:
            return _Reader(root).program()
    except (IndexError, ValueError):
        pass
    raise BinaryError("the flatbuffer is corrupt: its tables do not fit together")


class _Reader:
    def __init__(self, root: Table) -> None:
        self._root = root
        self._strings = strings = root.strings(BinarySlot.STRINGS)
        self._types: dict[int, Type] = Interned(lambda index: parse_type(strings[index]))
        self._locations: dict[int, Location] = Interned(lambda index: parse_location(strings[index]))
        self._values: dict[int, Any] = Interned(lambda index: parse_attribute(strings[index]))
        self._dictionaries = [self._dictionary(table) for table in root.tables(BinarySlot.DICTIONARIES)]
        self._value_ids, self._op_ids = count(), count()

    def program(self) -> Program:
        return Program(
            tuple(map(self._function, self._root.tables(BinarySlot.FUNCTIONS))),
            self._dictionaries[self._root.number(BinarySlot.ATTRIBUTES)],
            tuple(map(_golden, self._root.tables(BinarySlot.GOLDENS))),
            self._root.string(BinarySlot.MLIR),
        )

    def _dictionary(self, table: Table) -> Attributes:
        names = (self._strings[index] for index in table.numbers(DictionarySlot.NAMES))
        entries = dict(zip(names, table.numbers(DictionarySlot.VALUES), strict=True))
        texts = {name: self._strings[index] for name, index in entries.items()}
        return Attributes(texts, {name: self._values[index] for name, index in entries.items()})

    def _function(self, table: Table) -> Function:
        values = [Value(next(self._value_ids), self._types[index]) for index in table.numbers(FunctionSlot.VALUE_TYPES)]
        described = zip(
            table.numbers(FunctionSlot.ARGUMENT_ATTRIBUTES), table.numbers(FunctionSlot.ARGUMENT_LOCATIONS), strict=True
        )
        arguments = tuple(
            Argument(values[number], self._dictionaries[attributes], self._locations[location])
            for number, (attributes, location) in enumerate(described)
        )
        return Function(
            self._strings[table.number(FunctionSlot.NAME)],
            arguments,
            self._ops(table, values, len(arguments)),
            bool(table.number(FunctionSlot.IS_PUBLIC, "B")),
            bool(table.number(FunctionSlot.ON_HOST, "B")),
            self._dictionaries[table.number(FunctionSlot.ATTRIBUTES)],
            self._locations[table.number(FunctionSlot.LOCATION)],
            table.number(FunctionSlot.LINE),
        )

    def _ops(self, table: Table, values: list[Value], defined: int) -> tuple[Op, ...]:
        numbers, ops = iter(table.numbers(FunctionSlot.OPERANDS)), []
        rows = zip(*map(table.numbers, _OP_COLUMNS), strict=True)
        for name, attributes, location, line, operand_count, result_count in rows:
            used = list(islice(numbers, operand_count))
            if len(used) < operand_count or max(used, default=-1) >= defined or defined + result_count > len(values):
                raise ValueError("an op uses or makes a value that the function does not have")
            operands, results = tuple([values[number] for number in used]), values[defined : defined + result_count]
            described = self._dictionaries[attributes], self._locations[location], line
            ops.append(Op(next(self._op_ids), self._strings[name], operands, tuple(results), *described))
            defined += result_count
        if ops and ops[-1].name != "func.return":
            raise ValueError("a function does not end in a return")
        return tuple(ops)


def _golden(table: Table) -> GoldenTensor:
    return GoldenTensor(
        table.string(GoldenSlot.KEY),
        table.numbers(GoldenSlot.SHAPE),
        DType(table.string(GoldenSlot.DATA_TYPE)),
        table.data(GoldenSlot.DATA),
        table.number(GoldenSlot.DEVICE),
    )
