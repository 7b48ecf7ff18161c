"""`Program` to `.ttnv` bytes."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import flatbuffers

from ..model.attributes import Attributes
from ..model.errors import TranslationError
from ..model.location import UNKNOWN_LOCATION, Location
from ..model.program import Function, GoldenTensor, Program
from .schema import FORMAT_VERSION, IDENTIFIER, BinarySlot, DictionarySlot, FunctionSlot, GoldenSlot

Slot = TypeVar("Slot", bound=int)

_WORD_SIZE = 4
"""Of an offset, of a vector's length, and of each of our numbers."""
_LEAST_FIRST_BUFFER = 1024
_LARGEST_FIRST_BUFFER = 1 << 30


def write_ttnv(program: Program) -> bytes:
    return _write(program, _Writer(len(program.source), for_mock=False))


def write_for_mock(program: Program) -> bytes:
    """Only what a run on the mock reads: no source, locations or goldens, and a digest for each long constant."""
    return _write(replace(program, source="", goldens=()), _Writer(0, for_mock=True))


def _write(program: Program, writer: _Writer) -> bytes:
    try:
        return writer.binary(program)
    except flatbuffers.builder.BuilderSizeError:
        raise TranslationError("the module and its goldens do not fit in a flatbuffer's 2 GiB") from None


class _Writer:
    """Writes one binary, in which each distinct string and each distinct set of attributes stands once."""

    def __init__(self, source_size: int, *, for_mock: bool) -> None:
        self._for_mock = for_mock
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
            BinarySlot.DICTIONARIES: self._offsets(self._dictionary_tables()),
            BinarySlot.STRINGS: self._offsets(self._place(map(_string_vector, self._strings))),
            BinarySlot.MLIR: self._string(program.source),
        }
        self._builder.Finish(self._table(numbers, offsets), IDENTIFIER)
        return bytes(self._builder.Output())

    def _function(self, function: Function) -> int:
        text = self._string_index
        dictionary = self._dictionary_index
        location = self._location_index
        ops = function.ops
        values = [argument.value for argument in function.arguments]
        values += [value for op in ops for value in op.results]
        value_numbers = {value.id: number for number, value in enumerate(values)}
        columns = {
            FunctionSlot.VALUE_TYPES: [text(value.type.text) for value in values],
            FunctionSlot.ARGUMENT_ATTRIBUTES: [dictionary(argument.attributes) for argument in function.arguments],
            FunctionSlot.ARGUMENT_LOCATIONS: [location(argument.location) for argument in function.arguments],
            FunctionSlot.OP_NAMES: [text(op.name) for op in ops],
            FunctionSlot.OP_ATTRIBUTES: [dictionary(op.attributes) for op in ops],
            FunctionSlot.OP_LOCATIONS: [location(op.location) for op in ops],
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
            FunctionSlot.LOCATION: location(function.location),
            FunctionSlot.LINE: function.line,
        }
        return self._table(numbers, dict(zip(columns, self._number_vectors(columns.values()), strict=True)))

    def _dictionary_tables(self) -> list[int]:
        text = self._string_index
        dictionaries = [each.short_texts if self._for_mock else each.texts for each in self._dictionaries]
        all_names = self._number_vectors([text(name) for name in texts] for texts in dictionaries)
        all_values = self._number_vectors([text(value) for value in texts.values()] for texts in dictionaries)
        return [
            self._table({}, {DictionarySlot.NAMES: names, DictionarySlot.VALUES: values})
            for names, values in zip(all_names, all_values, strict=True)
        ]

    def _golden(self, golden: GoldenTensor) -> int:
        (shape,) = self._number_vectors([golden.shape])
        offsets = {
            GoldenSlot.KEY: self._string(golden.key),
            GoldenSlot.SHAPE: shape,
            GoldenSlot.DATA_TYPE: self._string(golden.dtype.value),
            GoldenSlot.DATA: self._builder.CreateByteVector(golden.data),
        }
        return self._table({GoldenSlot.DEVICE: golden.device}, offsets)

    def _string_index(self, text: str) -> int:
        return self._strings.setdefault(text, len(self._strings))

    def _location_index(self, location: Location) -> int:
        return self._string_index((UNKNOWN_LOCATION if self._for_mock else location).text)

    def _dictionary_index(self, attributes: Attributes) -> int:
        return self._dictionaries.setdefault(attributes, len(self._dictionaries))

    def _string(self, text: str) -> int:
        return int(self._builder.CreateString(text, errors="replace"))

    def _number_vectors(self, columns: Iterable[Collection[int]]) -> list[int]:
        return self._place(map(_number_vector, columns))

    def _offsets(self, offsets: Sequence[int]) -> int:
        """A vector of tables or strings. Each entry counts from its own position, and the last is written first."""
        self._builder.Prep(_WORD_SIZE, 0)
        first_entry = self._builder.Offset() + _WORD_SIZE * len(offsets)
        distances = [first_entry - _WORD_SIZE * index - offset for index, offset in enumerate(offsets)]
        (vector,) = self._number_vectors([distances])
        return vector

    def _place(self, vectors: Iterable[bytes]) -> list[int]:
        """Writes finished vectors as one block, since each call of the builder is slow. Returns their offsets."""
        pieces = list(vectors)
        # Offsets count from the buffer's end, and the block begins with a length of its own.
        offset = self._builder.CreateByteVector(b"".join(pieces)) - _WORD_SIZE
        offsets = []
        for piece in pieces:
            offsets.append(offset)
            offset -= len(piece)
        return offsets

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


def _number_vector(numbers: Collection[int]) -> bytes:
    return struct.pack(f"<{1 + len(numbers)}I", len(numbers), *numbers)


def _string_vector(text: str) -> bytes:
    """Its length, its bytes, and then at least one zero, up to a whole word."""
    data = text.encode(errors="replace")
    size = len(data) + _WORD_SIZE - len(data) % _WORD_SIZE
    return struct.pack(f"<I{size}s", len(data), data)
