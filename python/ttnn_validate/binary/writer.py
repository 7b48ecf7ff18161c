"""`Program` to `.ttnv` bytes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import flatbuffers
import numpy as np

from ..model.attributes import Attributes
from ..model.errors import TranslationError
from ..model.program import Function, GoldenTensor, Program
from .schema import FORMAT_VERSION, IDENTIFIER, BinarySlot, DictionarySlot, FunctionSlot, GoldenSlot

Slot = TypeVar("Slot", bound=int)

_OFFSET_SIZE = 4
_LEAST_FIRST_BUFFER = 1024
_LARGEST_FIRST_BUFFER = 1 << 30


def write_ttnv(program: Program) -> bytes:
    try:
        return _Writer(len(program.source)).binary(program)
    except flatbuffers.builder.BuilderSizeError:
        raise TranslationError("the module and its goldens do not fit in a flatbuffer's 2 GiB") from None


class _Writer:
    """Writes one binary, in which each distinct string and each distinct set of attributes stands once."""

    def __init__(self, source_size: int) -> None:
        expected_size = 2 * source_size + _LEAST_FIRST_BUFFER
        self._builder = flatbuffers.Builder(min(expected_size, _LARGEST_FIRST_BUFFER))
        self._strings: dict[str, int] = {}
        self._dictionaries: dict[Attributes, int] = {}

    def binary(self, program: Program) -> bytes:
        functions = self._offsets([self._function(function) for function in program.functions])
        numbers = {
            BinarySlot.FORMAT_VERSION: FORMAT_VERSION,
            BinarySlot.ATTRIBUTES: self._dictionary_index(program.attributes),
        }
        offsets = {
            BinarySlot.FUNCTIONS: functions,
            BinarySlot.GOLDENS: self._offsets([self._golden(golden) for golden in program.goldens]),
            BinarySlot.DICTIONARIES: self._offsets([self._dictionary(entries) for entries in self._dictionaries]),
            BinarySlot.STRINGS: self._offsets([self._string(text) for text in self._strings]),
            BinarySlot.MLIR: self._string(program.source),
        }
        self._builder.Finish(self._table(numbers, offsets), IDENTIFIER)
        return bytes(self._builder.Output())

    def _function(self, function: Function) -> int:
        text = self._string_index
        dictionary = self._dictionary_index
        ops = function.ops
        values = [argument.value for argument in function.arguments]
        values += [value for op in ops for value in op.results]
        value_numbers = {value.id: number for number, value in enumerate(values)}
        columns = {
            FunctionSlot.VALUE_TYPES: [text(value.type.text) for value in values],
            FunctionSlot.ARGUMENT_ATTRIBUTES: [dictionary(argument.attributes) for argument in function.arguments],
            FunctionSlot.ARGUMENT_LOCATIONS: [text(argument.location.text) for argument in function.arguments],
            FunctionSlot.OP_NAMES: [text(op.name) for op in ops],
            FunctionSlot.OP_ATTRIBUTES: [dictionary(op.attributes) for op in ops],
            FunctionSlot.OP_LOCATIONS: [text(op.location.text) for op in ops],
            FunctionSlot.OP_LINES: [op.line for op in ops],
            FunctionSlot.OP_OPERAND_COUNTS: [len(op.operands) for op in ops],
            FunctionSlot.OP_RESULT_COUNTS: [len(op.results) for op in ops],
            FunctionSlot.OPERANDS: [value_numbers[value.id] for op in ops for value in op.operands],
        }
        numbers = {
            FunctionSlot.NAME: text(function.name),
            FunctionSlot.IS_PUBLIC: function.public,
            FunctionSlot.ON_HOST: function.on_host,
            FunctionSlot.ATTRIBUTES: dictionary(function.attributes),
            FunctionSlot.LOCATION: text(function.location.text),
            FunctionSlot.LINE: function.line,
        }
        return self._table(numbers, {slot: self._numbers(column) for slot, column in columns.items()})

    def _dictionary(self, attributes: Attributes) -> int:
        names = self._numbers(map(self._string_index, attributes.texts))
        values = self._numbers(map(self._string_index, attributes.texts.values()))
        return self._table({}, {DictionarySlot.NAMES: names, DictionarySlot.VALUES: values})

    def _golden(self, golden: GoldenTensor) -> int:
        offsets = {
            GoldenSlot.KEY: self._string(golden.key),
            GoldenSlot.SHAPE: self._numbers(golden.shape),
            GoldenSlot.DATA_TYPE: self._string(golden.dtype.value),
            GoldenSlot.DATA: self._builder.CreateByteVector(golden.data),
        }
        return self._table({GoldenSlot.DEVICE: golden.device}, offsets)

    def _string_index(self, text: str) -> int:
        return self._strings.setdefault(text, len(self._strings))

    def _dictionary_index(self, attributes: Attributes) -> int:
        return self._dictionaries.setdefault(attributes, len(self._dictionaries))

    def _string(self, text: str) -> int:
        return int(self._builder.CreateString(text, errors="replace"))

    def _numbers(self, numbers: Iterable[int]) -> int:
        return int(self._builder.CreateNumpyVector(np.fromiter(numbers, "<u4")))

    def _offsets(self, offsets: Sequence[int]) -> int:
        self._builder.StartVector(_OFFSET_SIZE, len(offsets), _OFFSET_SIZE)
        for offset in reversed(offsets):
            self._builder.PrependUOffsetTRelative(offset)
        return int(self._builder.EndVector())

    def _table(self, numbers: Mapping[Slot, int], offsets: Mapping[Slot, int]) -> int:
        self._builder.StartObject(1 + max([*numbers, *offsets]))
        for slot, offset in offsets.items():
            self._builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in numbers.items():
            if isinstance(number, bool):
                self._builder.PrependBoolSlot(slot, number, 0)
            else:
                self._builder.PrependUint32Slot(slot, number, 0)
        return int(self._builder.EndObject())
