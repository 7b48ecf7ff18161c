"""The live values of a run, and which of them share a buffer. TT-NN cannot tell that a view's buffer is gone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...model.failure import Pool
from ...model.types import Buffer


@dataclass(slots=True, eq=False)
class Storage:
    buffer: Buffer
    address: int
    slots: list[int] = field(default_factory=list)


class Values:
    def __init__(self, count: int) -> None:
        self.handles: list[Any] = [None] * count
        self.storages: dict[int, Storage] = {}
        """For each live tensor on the device."""
        self.freed_by: dict[int, int] = {}
        self.substitutes: dict[int, int] = {}
        """Values that are not what the IR declares, each with the step at which that began."""
        self.reshaped: dict[int, int] = {}
        """Values that have their elements in another shape than is declared, each with the step at which that began."""
        self.absent: dict[int, int] = {}
        """Values that could not be made at all, each with the step that failed."""

    def define(self, slot: int, handle: Any, buffer: Buffer, operands: Sequence[int] = ()) -> None:
        self.handles[slot] = handle
        if buffer is Buffer.HOST:
            return
        storage = Storage(buffer, handle.buffer_address())
        for operand in operands:
            other = self.storages.get(operand)
            if other and other.address == storage.address and other.buffer is buffer:
                storage = other
        storage.slots.append(slot)
        self.storages[slot] = storage

    def reshaped_origin(self, slots: Sequence[int]) -> int | None:
        return next((self.reshaped[slot] for slot in slots if slot in self.reshaped), None)

    def reshaped_shapes(self) -> dict[int, tuple[int, ...]]:
        live = (slot for slot in self.reshaped if self.handles[slot] is not None)
        return {slot: tuple(self.handles[slot].shape) for slot in live}

    def release(self, slot: int) -> None:
        """TT-NN frees a buffer with its last handle."""
        self.handles[slot] = None
        if storage := self.storages.pop(slot, None):
            storage.slots.remove(slot)

    def deallocate(self, slot: int, step: int, force: bool) -> None:
        if force and slot in self.storages:
            self.handles[slot].deallocate(True)
            self._lose(slot, step)
        self.freed_by.setdefault(slot, step)
        self.release(slot)

    def note_consumed(self, operands: Sequence[int], step: int) -> None:
        """Some ops free their input."""
        for slot in operands:
            if slot in self.storages and not self.handles[slot].is_allocated():
                self._lose(slot, step)

    def _lose(self, slot: int, step: int) -> None:
        for alias in list(self.storages[slot].slots):
            self.freed_by[alias] = step
            self.release(alias)

    def with_owners(self, pool: Pool) -> Pool:
        """The pool, each block naming the values in it."""
        owners = {s.address: tuple(s.slots) for s in self.storages.values() if s.buffer is pool.buffer}
        return replace(pool, blocks=tuple(replace(b, slots=owners.get(b.address, ())) for b in pool.blocks))
