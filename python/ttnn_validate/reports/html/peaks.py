"""The memory figures at the head of a graph, and which kind of memory ran out."""

from __future__ import annotations

from dataclasses import dataclass
from types import MappingProxyType

from ...model.failure import Kind
from ...model.memory import MemoryProfile, Peak
from ...model.report import Report
from ...model.types import Buffer
from .. import memory
from .findings import by_importance, listed_steps

LACKING = MappingProxyType(
    {
        Kind.CB_CLASH: Buffer.L1,
        Kind.CB_OVERFLOW: Buffer.L1,
        Kind.L1_FRAGMENTATION: Buffer.L1,
        Kind.L1_OOM: Buffer.L1,
        Kind.L1_SMALL_OOM: Buffer.L1_SMALL,
        Kind.DRAM_OOM: Buffer.DRAM,
    }
)
"""For each kind of failure for want of memory, the memory that ran out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Tile:
    """One figure, and the op to which it leads."""

    label: str
    figure: str
    remark: str
    step: int
    is_alarming: bool
    share: float = 0.0
    """How much of its memory's capacity a peak is."""


def peak_tiles(report: Report) -> dict[Buffer, Tile]:
    """One for each memory that is used. Those that ran out come first, whether or not their peak is over capacity."""
    profile = report.memory
    if profile is None:
        return {}
    first_refusals: dict[Buffer, int] = {}
    for finding in by_importance(report):
        steps = listed_steps(report, finding)
        if steps and finding.kind in LACKING:
            first_refusals.setdefault(LACKING[finding.kind], steps[0])
    peaks = [peak for peak in profile.peaks if peak.size or peak.buffer in first_refusals]
    peaks.sort(key=lambda peak: peak.buffer not in first_refusals)
    return {peak.buffer: _peak_tile(profile, peak, first_refusals.get(peak.buffer)) for peak in peaks}


def _peak_tile(profile: MemoryProfile, peak: Peak, refused_at: int | None) -> Tile:
    region = profile.region(peak.buffer)
    share = memory.share(region, peak.size)
    return Tile(
        label=f"{peak.buffer.name} peak" if refused_at is None else f"{peak.buffer.name} peak: it ran out",
        figure=memory.peak_text(profile, peak),
        remark=f"{share:.0%} of {memory.amount(region, region.capacity)}",
        step=peak.step if refused_at is None else refused_at,
        is_alarming=refused_at is not None or share > 1,
        share=share,
    )


def headroom_tile(profile: MemoryProfile) -> Tile | None:
    tightest = profile.tightest()
    if not tightest:
        return None
    op = tightest[0]
    return Tile(
        label="Least L1 headroom",
        figure=memory.headroom(op),
        remark=f"line {op.place.line}",
        step=op.step,
        is_alarming=op.is_short,
    )
