"""Memory as the worker measures it. The parent, which knows where each op stands, makes a profile of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..ir.interning import Interned
from ..model.memory import Allocation, MemoryProfile, OpMemory, Peak, Region, Usage
from ..model.steps import StepRow
from ..model.types import Buffer


class Level(NamedTuple):
    """The fields of a `Usage`."""

    allocated: int
    peak: int


class StepMemory(NamedTuple):
    """The measured fields of an `OpMemory`. A model has tens of thousands, and tuples are quickest to make and send."""

    dram: Level
    l1: Level
    l1_small: Level
    scratch: int | None
    headroom: int | None
    l1_map: tuple[int, ...]
    refused: int
    device_op: str | None
    operands: tuple[int, ...]
    at_least: bool


@dataclass(frozen=True, slots=True)
class Measurements:
    """One run's memory."""

    regions: tuple[Region, ...]
    steps: tuple[StepMemory, ...]
    allocations: tuple[Allocation, ...]

    def profile(self, rows: Sequence[StepRow]) -> MemoryProfile:
        usages: dict[Level, Usage] = Interned(lambda level: Usage(*level))
        ops = [_op_memory(measured, row, usages) for measured, row in zip(self.steps, rows, strict=True)]
        peaks: tuple[Peak, ...] = ()
        if ops:
            peaks = (
                _peak(Buffer.DRAM, [step.dram.peak for step in self.steps]),
                _peak(Buffer.L1, [step.l1.peak for step in self.steps]),
                _peak(Buffer.L1_SMALL, [step.l1_small.peak for step in self.steps]),
            )
        return MemoryProfile(regions=self.regions, peaks=peaks, ops=tuple(ops), allocations=self.allocations)


def _op_memory(measured: StepMemory, row: StepRow, usages: dict[Level, Usage]) -> OpMemory:
    return OpMemory(
        step=row.step,
        place=row.place,
        dram=usages[measured.dram],
        l1=usages[measured.l1],
        l1_small=usages[measured.l1_small],
        scratch=measured.scratch,
        headroom=measured.headroom,
        l1_map=measured.l1_map,
        refused=measured.refused,
        device_op=measured.device_op,
        operands=measured.operands,
        function=row.function,
        source=row.source,
        ir=row.ir,
        at_least=measured.at_least,
    )


def _peak(buffer: Buffer, sizes: list[int]) -> Peak:
    most = max(sizes)
    return Peak(buffer, most, step=sizes.index(most))
