"""Memory as the worker measures it. The parent, which knows where each op stands, makes a profile of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..ir.interning import Interned
from ..model.memory import Allocation, MemoryProfile, OpMemory, Peak, Region, Usage, listed_blocks
from ..model.steps import StepRow
from ..model.types import Buffer


class Level(NamedTuple):
    """The fields of a `Usage`."""

    allocated: int
    peak: int


class L1Figures(NamedTuple):
    """The fields of an `OpMemory` that are about L1. Many steps have the same."""

    l1: Level
    l1_small: Level
    scratch: int | None
    headroom: int | None
    l1_map: tuple[int, ...]
    refused: int
    device_op: str | None
    at_least: bool


class StepMemory(NamedTuple):
    """What was measured of one step. A model has tens of thousands, and tuples are quickest to make and to send."""

    dram: Level
    figures: int
    """An index into `Measurements.figures`."""
    operands: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Measurements:
    """One run's memory."""

    regions: tuple[Region, ...]
    steps: tuple[StepMemory, ...]
    figures: tuple[L1Figures, ...]
    allocations: tuple[Allocation, ...]

    def listed_blocks(self) -> int:
        return listed_blocks(self.allocations, len(self.steps))

    def profile(self, rows: Sequence[StepRow]) -> MemoryProfile:
        usages: dict[Level, Usage] = Interned(lambda level: Usage(*level))
        ops = [self._op(step, row, usages) for step, row in zip(self.steps, rows, strict=True)]
        peaks: tuple[Peak, ...] = ()
        if ops:
            peaks = (
                _peak(Buffer.DRAM, [op.dram.peak for op in ops]),
                _peak(Buffer.L1, [op.l1.peak for op in ops]),
                _peak(Buffer.L1_SMALL, [op.l1_small.peak for op in ops]),
            )
        return MemoryProfile(regions=self.regions, peaks=peaks, ops=tuple(ops), allocations=self.allocations)

    def _op(self, step: StepMemory, row: StepRow, usages: dict[Level, Usage]) -> OpMemory:
        figures = self.figures[step.figures]
        return OpMemory(
            step=row.step,
            place=row.place,
            dram=usages[step.dram],
            l1=usages[figures.l1],
            l1_small=usages[figures.l1_small],
            scratch=figures.scratch,
            headroom=figures.headroom,
            l1_map=figures.l1_map,
            refused=figures.refused,
            device_op=figures.device_op,
            operands=step.operands,
            function=row.function,
            source=row.source,
            ir=row.ir,
            at_least=figures.at_least,
        )


def _peak(buffer: Buffer, sizes: list[int]) -> Peak:
    most = max(sizes)
    return Peak(buffer, most, step=sizes.index(most))
