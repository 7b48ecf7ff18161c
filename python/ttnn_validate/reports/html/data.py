"""What the scripts of the HTML page read. Ops are rows of values, since a model has tens of thousands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...model.accuracy import VALUES_IN_WORDS, Accuracy
from ...model.memory import Allocation, MemoryProfile, OpMemory
from ...model.report import Finding, Report
from ...model.steps import StepRow, StepTable
from ...model.text import printable
from ..kernels import kernel_table, origins_in_words

Json = dict[str, Any]


def listed_steps(report: Report, finding: Finding) -> list[int]:
    """Those of a finding's steps that the page lists. Of a file of several modules, it lists only one."""
    steps = []
    for step, place in zip(finding.steps, finding.places, strict=True):
        if 0 <= step < len(report.steps) and report.steps[step].place == place:
            steps.append(step)
    return steps


def page_data(report: Report) -> Json:
    """The steps, and for each analysis that ran, rows that are keyed by step."""
    tables = list(report.tables)
    if report.accuracy and report.accuracy.kernels:
        tables.append(kernel_table(report.accuracy.kernels))
    return {
        "steps": _table([_step(row) for row in report.steps]),
        "findings": [_finding(report, finding) for finding in report.findings],
        "memory": _memory(report.memory) if report.memory else None,
        "accuracy": _accuracy(report.accuracy) if report.accuracy else None,
        "tables": [_step_table(table) for table in tables],
    }


def _step(row: StepRow) -> Json:
    return {
        "op": printable(row.place.op),
        "loc": printable(row.place.loc),
        "location": printable(row.place.location),
        "line": row.place.line,
        "function": printable(row.function),
        "source": printable(str(row.source or "")),
        "ir": printable(row.ir),
    }


def _finding(report: Report, finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "title": printable(finding.title),
        "steps": listed_steps(report, finding),
    }


def _memory(profile: MemoryProfile) -> Json:
    regions = {}
    for region in profile.regions:
        regions[region.buffer] = {"banks": region.banks, "base": region.base, "capacity": region.capacity}
    return {
        "regions": regions,
        "ops": _table([_op_memory(op) for op in profile.ops]),
        "allocations": _table([_allocation(allocation) for allocation in profile.allocations]),
        "tightest": next((op.step for op in profile.tightest()), 0),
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


def _accuracy(accuracy: Accuracy) -> Json:
    """Of an op's several results, the page shows the worst."""
    rows = {}
    for op in sorted(accuracy.ops, key=lambda op: -op.accumulated.pcc):
        rows[op.step] = {
            "step": op.step,
            "pcc": op.accumulated.pcc,
            "rms": op.accumulated.rel_rms,
            "ownPcc": op.alone.pcc,
            "ownRms": op.alone.rel_rms,
        }
    limits = {"pcc": accuracy.tolerance.pcc, "rms": accuracy.tolerance.rel_rms}
    ops = _table([rows[step] for step in sorted(rows)])
    origins = origins_in_words(accuracy.kernels) if accuracy.kernels else {}
    return {
        "values": VALUES_IN_WORDS[accuracy.values],
        "limits": limits,
        "ops": ops,
        "origins": {step: printable(origin) for step, origin in origins.items()},
    }


def _step_table(table: StepTable) -> Json:
    by_step = {}
    for row in table.rows:
        by_step[row.step] = [printable(value) if isinstance(value, str) else value for value in row.values]
    return {"columns": [printable(column) for column in table.columns], "byStep": by_step}


def _table(records: Sequence[Json]) -> Json:
    """Records with the same keys, which are then given only once."""
    keys = list(records[0]) if records else []
    return {"keys": keys, "rows": [list(record.values()) for record in records]}
