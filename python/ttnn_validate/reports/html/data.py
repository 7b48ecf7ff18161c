"""What the scripts of the HTML page read. Ops are rows of values, since a model has tens of thousands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...model.comparison import Comparison
from ...model.location import Place
from ...model.memory import Allocation, MemoryProfile, OpMemory
from ...model.report import Finding, Report
from ...model.steps import StepRow, StepTable
from ...model.text import printable
from ..kernels import kernel_table
from .findings import by_importance, foremost, listed_steps
from .peaks import LACKING
from .scores import Json, accuracy_data, points


def page_data(report: Report) -> Json:
    """The steps, and for each analysis that ran, rows that are keyed by step."""
    tables = list(report.tables)
    if report.accuracy and report.accuracy.kernels:
        tables.append(kernel_table(report.accuracy.kernels))
    return {
        "file": printable(report.file),
        "opening": _opening_step(report),
        "steps": _table([_step(row) for row in report.steps]),
        "findings": [_finding(report, finding) for finding in by_importance(report)],
        "memory": _memory(report.memory) if report.memory else None,
        "accuracy": accuracy_data(report.accuracy) if report.accuracy else None,
        "points": _table(points(report.accuracy) if report.accuracy else []),
        "changes": _changes(report, report.comparison) if report.comparison else {},
        "tables": [_step_table(table) for table in tables],
    }


def steps_by_place(report: Report) -> dict[Place, list[int]]:
    """An op in a function that is called twice has two steps."""
    steps = defaultdict(list)
    for row in report.steps:
        steps[row.place].append(row.step)
    return dict(steps)


def _opening_step(report: Report) -> int:
    """That of the foremost finding; else where the error has grown since the old compile; else where L1 is tightest."""
    for finding in (foremost(report), *by_importance(report)):
        if finding and (steps := listed_steps(report, finding)):
            return steps[0]
    growth = report.comparison.growth if report.comparison else None
    if growth and (grown := steps_by_place(report).get(growth.first.place)):
        return grown[0]
    tightest = report.memory.tightest() if report.memory else []
    return tightest[0].step if tightest else 0


def _step(row: StepRow) -> Json:
    return {
        "op": printable(row.place.op),
        "loc": printable(row.place.loc),
        "location": printable(row.place.location),
        "line": row.place.line,
        "function": printable(row.function),
        "source": printable(str(row.source or "")),
        "sourceLine": row.source.line if row.source else None,
        "ir": printable(row.ir),
    }


def _finding(report: Report, finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "title": printable(finding.title),
        "steps": listed_steps(report, finding),
        "lacking": LACKING.get(finding.kind),
    }


def _memory(profile: MemoryProfile) -> Json:
    regions = {}
    for region in profile.regions:
        regions[region.buffer] = {"banks": region.banks, "base": region.base, "capacity": region.capacity}
    return {
        "regions": regions,
        "ops": _table([_op_memory(op) for op in profile.ops]),
        "allocations": _table([_allocation(allocation) for allocation in profile.allocations]),
    }


def _op_memory(op: OpMemory) -> Json:
    return {
        "step": op.step,
        "dram": op.dram.allocated,
        "dramPeak": op.dram.peak,
        "l1": op.l1.allocated,
        "l1Peak": op.l1.peak,
        "small": op.l1_small.allocated,
        "smallPeak": op.l1_small.peak,
        "scratch": op.scratch,
        "headroom": op.headroom,
        "refused": op.refused,
        "atLeast": op.at_least,
        "program": op.device_op,
        "map": op.l1_map,
        "operands": op.operands,
    }


def _allocation(allocation: Allocation) -> Json:
    return {
        "buffer": allocation.buffer,
        "address": allocation.address,
        "size": allocation.size,
        "role": allocation.role,
        "made": allocation.made,
        "freed": allocation.freed,
        "scoped": allocation.scoped,
        "tensor": allocation.tensor,
    }


def _changes(report: Report, comparison: Comparison) -> dict[int, list[Json]]:
    """By step, how the op differs from that of the old compile."""
    steps = steps_by_place(report)
    changes = defaultdict(list)
    for difference in (*comparison.layouts, *comparison.configs):
        change = {
            "what": printable(difference.what),
            "old": printable(difference.old),
            "new": printable(difference.new),
        }
        for place in dict.fromkeys(difference.places):
            for step in steps.get(place, ()):
                changes[step].append(change)
    return dict(changes)


def _step_table(table: StepTable) -> Json:
    by_step = {}
    for row in table.rows:
        by_step[row.step] = [printable(value) if isinstance(value, str) else value for value in row.values]
    return {"columns": [printable(column) for column in table.columns], "byStep": by_step}


def _table(records: Sequence[Json]) -> Json:
    """Records with the same keys, which are then given only once."""
    keys = list(records[0]) if records else []
    return {"keys": keys, "rows": [list(record.values()) for record in records]}
