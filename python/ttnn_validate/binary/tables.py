"""Reads flatbuffer tables from untrusted bytes. The `flatbuffers` package has no verifier for Python."""

from __future__ import annotations

import struct
from typing import Any

from ..model.errors import BinaryError

_SHARING_ALLOWED = 4
"""How many times its own size the vectors of a file may add up to."""
_OFFSET_SIZE = 4
_LENGTH_SIZE = 4
_VTABLE_HEADER_SIZE = 4
_VTABLE_ENTRY_SIZE = 2


class CheckedBytes:
    """A flatbuffer's bytes. Checks each offset, and that shared vectors do not make a small file read as a huge one."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._budget = _SHARING_ALLOWED * len(data)

    def root(self, start: int = 0) -> Table:
        return Table(self, self.follow(start))

    def unpack(self, format: str, position: int) -> tuple[Any, ...]:
        if position >= 0:
            try:
                return struct.unpack_from(format, self._data, position)
            except struct.error:
                pass
        raise BinaryError("the flatbuffer is truncated or corrupt: an offset points outside it")

    def follow(self, position: int) -> int:
        return position + int(self.unpack("<I", position)[0])

    def vector(self, position: int, element_size: int) -> tuple[int, int]:
        """Where the elements of the vector that `position` points to start, and their number."""
        header = self.follow(position)
        (length,) = self.unpack("<I", header)
        start = header + _LENGTH_SIZE
        size = length * element_size
        self._budget -= size
        if start + size > len(self._data) or self._budget < 0:
            raise BinaryError("the flatbuffer is truncated or corrupt: a vector is longer than the file")
        return start, length

    def bytes(self, position: int) -> bytes:
        start, length = self.vector(position, 1)
        return self._data[start : start + length]

    def string(self, position: int) -> str:
        start, length = self.vector(position, 1)
        try:
            return str(memoryview(self._data)[start : start + length], "utf-8")
        except UnicodeDecodeError:
            raise BinaryError("the flatbuffer is corrupt: a string is not UTF-8") from None


class Table:
    """One table of a flatbuffer. Fields are named by slot, and one that is absent reads as zero or empty."""

    def __init__(self, buffer: CheckedBytes, position: int) -> None:
        self._buffer = buffer
        self._position = position
        self._vtable = position - buffer.unpack("<i", position)[0]
        (self._vtable_size,) = buffer.unpack("<H", self._vtable)

    def _field(self, slot: int) -> int | None:
        """Where the field stands. None if it is absent."""
        entry = _VTABLE_HEADER_SIZE + _VTABLE_ENTRY_SIZE * slot
        if entry >= self._vtable_size:
            return None
        (offset,) = self._buffer.unpack("<H", self._vtable + entry)
        return self._position + offset if offset else None

    def struct(self, slot: int, format: str) -> tuple[Any, ...]:
        field = self._field(slot)
        if not field:
            zeros = bytes(struct.calcsize(format))
            return struct.unpack(format, zeros)
        return self._buffer.unpack(format, field)

    def union_struct(self, slot: int, format: str) -> tuple[Any, ...]:
        """A struct that is the value of a union stands outside its table."""
        field = self._field(slot)
        if not field:
            raise BinaryError("the flatbuffer is corrupt: a union has no value")
        return self._buffer.unpack(format, self._buffer.follow(field))

    def number(self, slot: int, code: str = "I") -> int:
        return int(self.struct(slot, f"<{code}")[0])

    def flag(self, slot: int) -> bool:
        return bool(self.number(slot, "B"))

    def numbers(self, slot: int, code: str = "I") -> tuple[int, ...]:
        field = self._field(slot)
        if not field:
            return ()
        start, length = self._buffer.vector(field, struct.calcsize(f"<{code}"))
        return self._buffer.unpack(f"<{length}{code}", start)

    def data(self, slot: int) -> bytes:
        field = self._field(slot)
        return self._buffer.bytes(field) if field else b""

    def string(self, slot: int) -> str:
        field = self._field(slot)
        return self._buffer.string(field) if field else ""

    def strings(self, slot: int) -> list[str]:
        return [self._buffer.string(position) for position in self._offsets(slot)]

    def table(self, slot: int) -> Table | None:
        field = self._field(slot)
        return Table(self._buffer, self._buffer.follow(field)) if field else None

    def tables(self, slot: int) -> list[Table]:
        return [Table(self._buffer, self._buffer.follow(position)) for position in self._offsets(slot)]

    def _offsets(self, slot: int) -> range:
        """Where each offset of a vector of offsets stands."""
        field = self._field(slot)
        if not field:
            return range(0)
        start, length = self._buffer.vector(field, _OFFSET_SIZE)
        return range(start, start + _OFFSET_SIZE * length, _OFFSET_SIZE)
