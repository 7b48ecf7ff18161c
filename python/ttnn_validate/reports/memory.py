"""A graph's memory in words: the peaks, and the ops that come closest to running out of L1."""

from __future__ import annotations

from ..model.location import UNKNOWN_LOCATION
from ..model.memory import MemoryProfile, OpMemory, Peak, Region
from ..model.report import Report
from ..model.text import shortened
from ..model.types import Buffer
from ..model.wording import counted, size
from .writer import Writer

_TIGHTEST = 5
_LONGEST_NAME = 60


def amount(region: Region, per_bank: int) -> str:
    return size(region.amount(per_bank))


def share(region: Region, per_bank: int) -> float:
    return per_bank / region.capacity if region.capacity else 0.0


def scratch(op: OpMemory) -> str:
    return "not measured" if op.scratch is None else _bounded(op, size(op.scratch))


def headroom(op: OpMemory) -> str:
    if op.headroom is None:
        return "not measured"
    if op.at_least:
        return "short"
    return f"{size(-op.headroom)} short" if op.is_short else size(op.headroom)


def peak_text(profile: MemoryProfile, peak: Peak) -> str:
    figure = amount(profile.region(peak.buffer), peak.size)
    return _bounded(profile.ops[peak.step], figure) if peak.buffer is Buffer.L1 else figure


def print_memory(writer: Writer, report: Report) -> None:
    profile = report.memory
    if profile is None:
        return
    writer.message(report.file, "memory", "peaks (L1 per core, with scratch buffers; DRAM per chip)")
    writer.table(("memory", "peak", "capacity", "used", "at"), [_peak_row(profile, peak) for peak in profile.peaks])
    if tightest := _tightest(profile):
        writer.message(report.file, "memory", "the ops with the least L1 to spare")
        writer.table(("headroom", "scratch", "peak", "program", "at"), [_op_row(op) for op in tightest])
    if unmeasured := sum(op.scratch is None for op in profile.ops):
        writer.message(report.file, "note", f"the scratch buffers of {counted(unmeasured, 'op')} were not measured")


def _peak_row(profile: MemoryProfile, peak: Peak) -> tuple[str, ...]:
    region = profile.region(peak.buffer)
    capacity = amount(region, region.capacity)
    where = _where(profile.ops[peak.step]) if peak.size else ""
    return peak.buffer.name, peak_text(profile, peak), capacity, f"{share(region, peak.size):.0%}", where


def _op_row(op: OpMemory) -> tuple[str, ...]:
    return headroom(op), scratch(op), _bounded(op, size(op.l1.peak)), op.device_op or "", _where(op)


def _bounded(op: OpMemory, figure: str) -> str:
    return f"over {figure}" if op.at_least else figure


def _tightest(profile: MemoryProfile) -> list[OpMemory]:
    """The same op of many layers is listed once."""
    distinct: dict[object, OpMemory] = {}
    for op in profile.tightest():
        distinct.setdefault((op.place.op, op.scratch, op.headroom), op)
    return list(distinct.values())[:_TIGHTEST]


def _where(op: OpMemory) -> str:
    place = op.place
    name = "" if place.loc == UNKNOWN_LOCATION.name else f' "{shortened(place.loc, _LONGEST_NAME)}"'
    return f"line {place.line}: {place.op}{name}"
