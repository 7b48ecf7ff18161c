"""A copy of the allocator's books, kept from captures, since each look at the allocator walks all its blocks."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ....device.live.events import Allocate, Free, aligned, allocator_alignment
from ....device.live.inspect import allocated_bytes, read_pool
from ....model.memory import Allocation, AllocationRole, Region
from ....model.types import Buffer

_BLOCKS_PER_CHANGE = 16
"""A pool of many blocks is audited after one change for every so many of them."""


class Ledger:
    """For one kind of memory. All ledgers of a run add to one list of allocations."""

    def __init__(self, device: Any, buffer: Buffer, allocations: list[Allocation]) -> None:
        pool = read_pool(device, buffer)
        self.region = Region(buffer, pool.banks, pool.base, pool.capacity)
        self.live: dict[int, int] = {}
        """By address, the index of each allocation."""
        self.allocated = 0
        self._device, self._allocations = device, allocations
        self._alignment, self._unaudited = allocator_alignment(), 0
        self.audit(0)

    @property
    def floor(self) -> int:
        """The lowest address in use, or the end of the region."""
        return min(self.live, default=self.region.base + self.region.capacity)

    def record(self, event: Allocate | Free, step: int) -> None:
        self._unaudited += 1
        if isinstance(event, Free):
            self._remove(event.address, step)
        # A view is announced as an allocation too.
        elif event.size and event.address not in self.live:
            self._add(event.address, aligned(event.size, self._alignment), step)

    def claim(self, address: int, tensor: str) -> None:
        """Say that a value of the graph lives here."""
        index = self.live.get(address)
        if index is not None and self._allocations[index].role is AllocationRole.KEPT:
            self._allocations[index] = replace(self._allocations[index], role=AllocationRole.TENSOR, tensor=tensor)

    def audit_if_due(self, step: int) -> None:
        if self._unaudited * _BLOCKS_PER_CHANGE > len(self.live):
            self.audit(step)

    def audit(self, step: int, scoped: bool = False) -> None:
        """The allocator has the last word. `scoped` is for what went outside any op, as a function ended."""
        self._unaudited = 0
        if allocated_bytes(self._device, self.region.buffer) == self.allocated:
            return
        sizes = {block.address: block.size for block in read_pool(self._device, self.region.buffer).blocks}
        for address in self.live.keys() - sizes.keys():
            self._remove(address, step, scoped)
        for address, size in sizes.items():
            if (index := self.live.get(address)) is None:
                self._add(address, size, step)
            elif size != self._allocations[index].size:
                self._allocations[index] = replace(self._allocations[index], size=size)
        self.allocated = sum(sizes.values())

    def _add(self, address: int, size: int, step: int) -> None:
        self.live[address] = len(self._allocations)
        self._allocations.append(Allocation(self.region.buffer, address, size, AllocationRole.KEPT, step))
        self.allocated += size

    def _remove(self, address: int, step: int, scoped: bool = False) -> None:
        if (index := self.live.pop(address, None)) is None:
            return
        allocation = self._allocations[index]
        role = AllocationRole.INTERMEDIATE if allocation.made == step and not scoped else allocation.role
        self._allocations[index] = replace(allocation, role=role, freed=step, scoped=scoped)
        self.allocated -= allocation.size
