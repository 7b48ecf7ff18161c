"""Keeps track of the allocator's blocks from captured events, since each look at the allocator walks all of them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ....device.live.events import Allocate, Free, aligned, allocator_alignment
from ....device.live.inspect import allocated_bytes, read_pool
from ....model.failure import Pool
from ....model.memory import Allocation, AllocationRole, Region
from ....model.types import Buffer

_BLOCKS_PER_CHANGE = 4
"""A pool of many blocks is audited after one change for every so many of them."""
_BLOCKS_PER_CHANGE_IN_DRAM = 1
"""A model keeps its hundreds of weights there."""


def region_of(pool: Pool) -> Region:
    return Region(buffer=pool.buffer, banks=pool.banks, base=pool.base, capacity=pool.capacity)


class Ledger:
    """The blocks in one kind of memory. All ledgers of a run add to one list of allocations.

    Events can miss a change, so from time to time an *audit* compares the ledger with the allocator itself.
    """

    def __init__(self, device: Any, buffer: Buffer, allocations: list[Allocation]) -> None:
        pool = read_pool(device, buffer)
        self.region = region_of(pool)
        self.live: dict[int, int] = {}
        """By address, the index of each allocation."""
        self.allocated = 0
        self._device = device
        self._allocations = allocations
        self._alignment = allocator_alignment()
        self._blocks_per_change = _BLOCKS_PER_CHANGE_IN_DRAM if buffer is Buffer.DRAM else _BLOCKS_PER_CHANGE
        self._changes_since_audit = 0
        self.audit(step=0)

    @property
    def floor(self) -> int:
        """The lowest address in use, or the end of the region."""
        return min(self.live, default=self.region.base + self.region.capacity)

    def record(self, event: Allocate | Free, step: int) -> None:
        self._changes_since_audit += 1
        if isinstance(event, Free):
            self.remove(event.address, step)
            return
        # A view is announced as an allocation too.
        is_new_block = event.size > 0 and event.address not in self.live
        if is_new_block:
            self._add(event.address, aligned(event.size, self._alignment), step)

    def claim(self, address: int, tensor: str) -> None:
        """Say that a value of the graph lives here."""
        index = self.live.get(address)
        if index is not None and self._allocations[index].role is AllocationRole.KEPT:
            kept = self._allocations[index]
            role = AllocationRole.TENSOR
            self._allocations[index] = Allocation(kept.buffer, kept.address, kept.size, role, kept.made, tensor=tensor)

    @property
    def needs_audit(self) -> bool:
        return self._changes_since_audit * self._blocks_per_change > len(self.live)

    def audit(self, step: int) -> bool:
        """Corrects the ledger by the allocator, and says whether it had to."""
        self._changes_since_audit = 0
        if allocated_bytes(self._device, self.region.buffer) == self.allocated:
            return False
        pool = read_pool(self._device, self.region.buffer)
        sizes = {block.address: block.size for block in pool.blocks}
        for address in self.live.keys() - sizes.keys():
            self.remove(address, step)
        for address, size in sizes.items():
            index = self.live.get(address)
            if index is None:
                self._add(address, size, step)
            elif size != self._allocations[index].size:
                self._allocations[index] = replace(self._allocations[index], size=size)
        self.allocated = sum(sizes.values())
        return True

    def _add(self, address: int, size: int, step: int) -> None:
        self.live[address] = len(self._allocations)
        # It counts as TT-NN's own until a tensor claims it, or the op that made it frees it.
        allocation = Allocation(self.region.buffer, address=address, size=size, role=AllocationRole.KEPT, made=step)
        self._allocations.append(allocation)
        self.allocated += size

    def remove(self, address: int, step: int, scoped: bool = False) -> None:
        """`scoped` says that it went because a function ended."""
        index = self.live.pop(address, None)
        if index is None:
            return
        allocation = self._allocations[index]
        freed_by_its_maker = allocation.made == step and not scoped
        role = AllocationRole.INTERMEDIATE if freed_by_its_maker else allocation.role
        # `replace` takes three times as long.
        self._allocations[index] = Allocation(
            allocation.buffer, address, allocation.size, role, allocation.made, step, scoped, allocation.tensor
        )
        self.allocated -= allocation.size
