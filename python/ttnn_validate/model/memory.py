"""Device memory over a run, from the real allocator. Sizes are bytes per bank; an L1 bank is a core."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .location import Place, SourceLine
from .types import Buffer, Spelled

MAX_LISTED_BLOCKS = 2_000_000
"""For the formats of other tools, which list every live block again at every op."""


@dataclass(frozen=True, slots=True)
class Region:
    """The addresses that one kind of memory is allocated from."""

    buffer: Buffer
    banks: int
    base: int
    capacity: int

    def amount(self, per_bank: int) -> int:
        """L1 is counted per core, and DRAM over all the banks of one chip."""
        return per_bank * self.banks if self.buffer is Buffer.DRAM else per_bank


class AllocationRole(Spelled):
    """What an allocation is for."""

    TENSOR = "tensor"
    """A value of the graph."""
    INTERMEDIATE = "intermediate"
    """The op that made it freed it again."""
    KEPT = "kept"
    """TT-NN holds it: a cached program's data, or a semaphore."""


@dataclass(frozen=True, slots=True)
class Allocation:
    """One block of device memory, over its whole life."""

    buffer: Buffer
    address: int
    size: int
    role: AllocationRole
    made: int
    """The step that allocated it."""
    freed: int | None = None
    """The step that freed it."""
    scoped: bool = False
    """No op freed it: it went after the step `freed`, because a function ended."""
    tensor: str = ""
    """Its type, in words."""

    @property
    def gone_from(self) -> int | None:
        """The first step that it does not outlast."""
        if self.freed is None:
            return None
        return self.freed + 1 if self.scoped else self.freed


@dataclass(frozen=True, slots=True)
class Usage:
    """How much of one kind of memory is taken at one op."""

    allocated: int
    """Once the op is done."""
    peak: int
    """While it runs, with its intermediates and a request that was refused. For L1, with its scratch buffers too."""


@dataclass(frozen=True, slots=True)
class OpMemory:
    """The memory at one step."""

    step: int
    place: Place
    dram: Usage
    l1: Usage
    l1_small: Usage
    scratch: int | None
    """The circular and dataflow buffers of its tightest program, on their fullest core. None if not measured."""
    headroom: int | None
    """How much less L1 it could run with: the gap between its scratch and the lowest tensor, at its narrowest.

    Negative if L1 ran out. Otherwise None if the scratch was not measured.
    """
    l1_map: tuple[int, ...] = ()
    """What was in L1 and L1_SMALL at that moment, as indexes into `MemoryProfile.allocations`, by address."""
    refused: int = 0
    """An allocation in L1 for which there was no room."""
    device_op: str | None = None
    """The device operation that ran at that moment."""
    operands: tuple[int, ...] = ()
    """The allocations that it reads."""
    function: str = ""
    source: SourceLine | None = None
    ir: str = ""
    at_least: bool = False
    """TT-NN refused it without saying how much it wanted, so its scratch, L1 peak and shortfall are lower bounds."""

    @property
    def is_short(self) -> bool:
        """It failed for want of L1."""
        return is_short(self.headroom)

    def usage(self, buffer: Buffer) -> Usage:
        return {Buffer.DRAM: self.dram, Buffer.L1: self.l1, Buffer.L1_SMALL: self.l1_small}[buffer]


@dataclass(frozen=True, slots=True)
class Peak:
    """The most that one kind of memory holds, and the step at which it does."""

    buffer: Buffer
    size: int
    step: int


@dataclass(frozen=True, slots=True)
class MemoryProfile:
    """The result of the memory analysis."""

    regions: tuple[Region, ...]
    peaks: tuple[Peak, ...]
    ops: tuple[OpMemory, ...]
    """One for each step, so that a step is an index into it."""
    allocations: tuple[Allocation, ...]
    """In the order in which they were made."""

    def region(self, buffer: Buffer) -> Region:
        return find_region(self.regions, buffer)

    def tightest(self) -> list[OpMemory]:
        """The ops that ran a program or failed for want of L1, least headroom first."""
        ranked = (op for op in self.ops if op.headroom is not None and (op.device_op or op.is_short))
        return sorted(ranked, key=lambda op: op.headroom or 0)

    def listed_blocks(self) -> int:
        """How many allocations `live` gives, over all steps."""
        return listed_blocks(self.allocations, len(self.ops))

    def live(self) -> Iterator[list[Allocation]]:
        """For each step, what is allocated once it is done."""
        live: list[Allocation] = []
        waiting = list(reversed(self.allocations))
        for step in range(len(self.ops)):
            while waiting and waiting[-1].made <= step:
                live.append(waiting.pop())
            live = [each for each in live if each.gone_from is None or step < each.gone_from]
            yield list(live)


def is_short(headroom: int | None) -> bool:
    return headroom is not None and headroom < 0


def find_region(regions: Iterable[Region], buffer: Buffer) -> Region:
    return next(region for region in regions if region.buffer is buffer)


def listed_blocks(allocations: Iterable[Allocation], step_count: int) -> int:
    """How long a list is that has each live allocation again at every step."""
    total = 0
    for allocation in allocations:
        end = step_count if allocation.gone_from is None else allocation.gone_from
        total += end - allocation.made
    return total
