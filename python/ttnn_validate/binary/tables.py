"""Reads flatbuffer tables from untrusted bytes. The `flatbuffers` package has no verifier for Python."""

from __future__ import annotations

import struct
from typing import Any

from ..model.errors import BinaryError

_SHARING_ALLOWED = 4


class CheckedBytes:
    """Checks every offset, and that shared vectors do not make a small file read as a huge one."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._budget = _SHARING_ALLOWED * len(data)

    def root(self, start: int = 0) -> Table:
        return Table(self, self.follow(start))

    def unpack(self, format: str, position: int) -> tuple[Any, ...]:
        try:
            if position >= 0:
                return struct.unpack_from(format, self._data, position)
        except struct.error:
            pass
        raise BinaryError("the flatbuffer is truncated or corrupt: an offset points outside it")

    def follow(self, position: int) -> int:
        return position + int(self.unpack("<I", position)[0])

    def vector(self, position: int, element_size: int) -> tuple[int, int]:
        """Where the elements of the vector that `position` points to start, and their number."""
        start = self.follow(position)
        (length,) = self.unpack("<I", start)
        self._budget -= length * element_size
        if start + 4 + length * element_size > len(self._data) or self._budget < 0:
            raise BinaryError("the flatbuffer is truncated or corrupt: a vector is longer than the file")
        return start + 4, length

    def bytes(self, position: int) -> bytes:
        start, length = self.vector(position, 1)
        return self._data[start : start + length]

    def string(self, position: int) -> str:
        try:
            return self.bytes(position).decode()
        except UnicodeDecodeError:
            raise BinaryError("the flatbuffer is corrupt: a string is not UTF-8") from None


class Table:
    """Fields are named by slot. One that is absent reads as zero or empty."""

    def __init__(self, buffer: CheckedBytes, position: int) -> None:
        self._buffer = buffer
        self._position = position
        self._vtable = position - buffer.unpack("<i", position)[0]
        (self._vtable_size,) = buffer.unpack("<H", self._vtable)

    def _field(self, slot: int) -> int | None:
        entry = 4 + 2 * slot
        offset = self._buffer.unpack("<H", self._vtable + entry)[0] if entry < self._vtable_size else 0
        return self._position + offset if offset else None

    def struct(self, slot: int, format: str) -> tuple[Any, ...]:
        field = self._field(slot)
        return self._buffer.unpack(format, field) if field else struct.unpack(format, bytes(struct.calcsize(format)))

    def number(self, slot: int, code: str = "I") -> int:
        return int(self.struct(slot, f"<{code}")[0])

    def numbers(self, slot: int, code: str = "I") -> tuple[int, ...]:
        field = self._field(slot)
        start, length = self._buffer.vector(field, struct.calcsize(f"<{code}")) if field else (0, 0)
        return self._buffer.unpack(f"<{length}{code}", start)

    def data(self, slot: int) -> bytes:
        return self._buffer.bytes(field) if (field := self._field(slot)) else b""

    def string(self, slot: int) -> str:
        return self._buffer.string(field) if (field := self._field(slot)) else ""

    def strings(self, slot: int) -> list[str]:
        return [self._buffer.string(position) for position in self._offsets(slot)]

    def table(self, slot: int) -> Table | None:
        return Table(self._buffer, self._buffer.follow(field)) if (field := self._field(slot)) else None

    def tables(self, slot: int) -> list[Table]:
        return [Table(self._buffer, self._buffer.follow(position)) for position in self._offsets(slot)]

    def _offsets(self, slot: int) -> range:
        field = self._field(slot)
        start, length = self._buffer.vector(field, 4) if field else (0, 0)
        return range(start, start + 4 * length, 4)
