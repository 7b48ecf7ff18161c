"""A graph's memory in words: the peaks, and the ops that come closest to running out of L1."""

from __future__ import annotations

from ..model.location import UNKNOWN_LOCATION
from ..model.memory import MemoryProfile, OpMemory, Region
from ..model.report import Report
from ..model.text import shortened
from ..model.types import Buffer
from ..model.wording import counted, size
from .terminal import Terminal

_TIGHTEST = 5
_LONGEST_NAME = 60


def amount(region: Region, per_bank: int) -> str:
    """L1 is counted per core, and DRAM over all the banks of one chip."""
    return size(per_bank * region.banks if region.buffer is Buffer.DRAM else per_bank)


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


def print_memory(terminal: Terminal, report: Report) -> None:
    profile = report.memory
    if profile is None:
        return
    terminal.message(report.file, "memory", "peaks (L1 per core, with scratch buffers; DRAM per chip)")
    rows = []
    for peak in profile.peaks:
        region = profile.region(peak.buffer)
        op = profile.ops[peak.step]
        figures = [amount(region, peak.size), amount(region, region.capacity), f"{share(region, peak.size):.0%}"]
        if peak.buffer is Buffer.L1:
            figures[0] = _bounded(op, figures[0])
        rows.append((peak.buffer.name, *figures, _where(op) if peak.size else ""))
    terminal.table(("memory", "peak", "capacity", "used", "at"), rows)
    if tightest := _tightest(profile):
        terminal.message(report.file, "memory", "the ops with the least L1 to spare")
        rows = [
            (headroom(op), scratch(op), _bounded(op, size(op.l1.peak)), op.device_op or "", _where(op))
            for op in tightest
        ]
        terminal.table(("headroom", "scratch", "peak", "program", "at"), rows)
    if unmeasured := sum(op.scratch is None for op in profile.ops):
        terminal.message(report.file, "note", f"the scratch buffers of {counted(unmeasured, 'op')} were not measured")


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
