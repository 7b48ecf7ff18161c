"""The live values of a run, and which of them share a buffer. TT-NN cannot tell that a view's buffer is gone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...model.failure import Pool
from ...model.types import Buffer


@dataclass(slots=True, eq=False)
class Storage:
    """One buffer on the device, and the values that are handles on it."""

    buffer: Buffer
    address: int
    slots: list[int] = field(default_factory=list)


class Values:
    """TT-NN's handle for each slot of a schedule, and what has become of those that have none."""

    def __init__(self, count: int) -> None:
        self.handles: list[Any] = [None] * count
        self.storages: dict[int, Storage] = {}
        """The buffer of each live tensor on the device."""
        self.freed_by: dict[int, int] = {}
        """Values that are not allocated any more, each with the step that freed it."""
        self.substitutes: dict[int, int] = {}
        """Values that are not what the IR declares, each with the step at which that began."""
        self.reshaped: dict[int, int] = {}
        """Values that have their elements in another shape than is declared, each with the step at which that began."""
        self.absent: dict[int, int] = {}
        """Values that could not be made at all, each with the step that failed."""

    def define(self, slot: int, handle: Any, buffer: Buffer, operands: Sequence[int] = ()) -> None:
        """Gives a slot its handle. If that has the address of one of `operands`, it is a view of it."""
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

    def is_as_declared(self, slot: int) -> bool:
        """Whether the value is still there, and neither a stand-in nor of another type."""
        is_gone = slot in self.freed_by or slot in self.absent
        return not is_gone and slot not in self.substitutes and slot not in self.reshaped

    def reshaped_origin(self, slots: Sequence[int]) -> int | None:
        """The step since which one of these values has another shape than is declared, if any has."""
        for slot in slots:
            if slot in self.reshaped:
                return self.reshaped[slot]
        return None

    def reshaped_shapes(self) -> dict[int, tuple[int, ...]]:
        live = (slot for slot in self.reshaped if self.handles[slot] is not None)
        return {slot: tuple(self.handles[slot].shape) for slot in live}

    def release(self, slot: int) -> None:
        """Drops the slot's handle. TT-NN frees a buffer with its last one."""
        self.handles[slot] = None
        storage = self.storages.pop(slot, None)
        if storage:
            storage.slots.remove(slot)

    def deallocate(self, slot: int, step: int, force: bool) -> None:
        if force and slot in self.storages:
            self.handles[slot].deallocate(True)
            self._mark_buffer_freed(slot, step)
        self.freed_by.setdefault(slot, step)
        self.release(slot)

    def note_consumed(self, operands: Sequence[int], step: int) -> None:
        """Notes the operands that the op has freed, as some ops do."""
        for slot in operands:
            if slot in self.storages and not self.handles[slot].is_allocated():
                self._mark_buffer_freed(slot, step)

    def _mark_buffer_freed(self, slot: int, step: int) -> None:
        for alias in list(self.storages[slot].slots):
            self.freed_by[alias] = step
            self.release(alias)

    def with_owners(self, pool: Pool) -> Pool:
        """The pool, each block naming the values in it."""
        owners = {
            storage.address: tuple(storage.slots) for storage in self.storages.values() if storage.buffer is pool.buffer
        }
        blocks = tuple(replace(block, slots=owners.get(block.address, ())) for block in pool.blocks)
        return replace(pool, blocks=blocks)
