"""`.ttnv` bytes to `Program`."""

from __future__ import annotations

from contextlib import suppress
from itertools import count, islice
from typing import Any

from ..ir.attributes import parse_attribute
from ..ir.interning import Interned
from ..ir.locations import LazyLocation
from ..ir.types import parse_type
from ..model.attributes import Attributes
from ..model.errors import BinaryError
from ..model.location import Location
from ..model.program import Argument, Function, GoldenTensor, Op, Program, Value
from ..model.schedule import RETURN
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
    if version:
        with suppress(IndexError, ValueError):
            return _Reader(root).program()
    raise BinaryError("the flatbuffer is corrupt: its tables do not fit together")


class _Reader:
    """Builds the program from its tables. An index that is out of range raises IndexError or ValueError."""

    def __init__(self, root: Table) -> None:
        self._root = root
        strings = root.strings(BinarySlot.STRINGS)
        self._strings = strings
        self._types: dict[int, Type] = Interned(lambda index: parse_type(strings[index]))
        self._locations: dict[int, Location] = Interned(lambda index: LazyLocation(strings[index]))
        self._values: dict[int, Any] = Interned(lambda index: parse_attribute(strings[index]))
        self._dictionaries = [self._dictionary(table) for table in root.tables(BinarySlot.DICTIONARIES)]
        self._value_ids = count()
        self._op_ids = count()

    def program(self) -> Program:
        root = self._root
        return Program(
            functions=tuple(map(self._function, root.tables(BinarySlot.FUNCTIONS))),
            attributes=self._dictionaries[root.number(BinarySlot.ATTRIBUTES)],
            goldens=tuple(map(_golden, root.tables(BinarySlot.GOLDENS))),
            source=root.string(BinarySlot.MLIR),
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
            name=self._strings[table.number(FunctionSlot.NAME)],
            arguments=arguments,
            ops=self._ops(table, values, defined=len(arguments)),
            public=table.flag(FunctionSlot.IS_PUBLIC),
            on_host=table.flag(FunctionSlot.ON_HOST),
            attributes=self._dictionaries[table.number(FunctionSlot.ATTRIBUTES)],
            location=self._locations[table.number(FunctionSlot.LOCATION)],
            line=table.number(FunctionSlot.LINE),
        )

    def _ops(self, table: Table, values: list[Value], defined: int) -> tuple[Op, ...]:
        """The first `defined` values are the arguments, and each op's results are the next ones."""
        operand_numbers = iter(table.numbers(FunctionSlot.OPERANDS))
        rows = zip(*map(table.numbers, _OP_COLUMNS), strict=True)
        ops = []
        for name, attributes, location, line, operand_count, result_count in rows:
            used = list(islice(operand_numbers, operand_count))
            if len(used) < operand_count or (used and max(used) >= defined):
                raise ValueError("an op uses a value that is not defined before it")
            if defined + result_count > len(values):
                raise ValueError("an op makes a value that the function does not have")
            op = Op(
                id=next(self._op_ids),
                name=self._strings[name],
                operands=tuple([values[number] for number in used]),
                results=tuple(values[defined : defined + result_count]),
                attributes=self._dictionaries[attributes],
                location=self._locations[location],
                line=line,
            )
            ops.append(op)
            defined += result_count
        if ops and ops[-1].name != RETURN:
            raise ValueError("a function does not end in a return")
        return tuple(ops)


def _golden(table: Table) -> GoldenTensor:
    return GoldenTensor(
        key=table.string(GoldenSlot.KEY),
        shape=table.numbers(GoldenSlot.SHAPE),
        dtype=DType(table.string(GoldenSlot.DATA_TYPE)),
        data=table.data(GoldenSlot.DATA),
        device=table.number(GoldenSlot.DEVICE),
    )
