"""What the scripts of the HTML page read. Ops are rows of values, since a model has tens of thousands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...model.accuracy import Accuracy
from ...model.memory import MemoryProfile, OpMemory
from ...model.report import Finding, Report
from ...model.text import printable


def measured_steps(report: Report, finding: Finding) -> list[int]:
    """In a file of several modules, only one is measured."""
    ops = report.memory.ops if report.memory else ()
    pairs = zip(finding.steps, finding.places, strict=True)
    return [step for step, place in pairs if step < len(ops) and ops[step].place == place]


def page_data(report: Report, profile: MemoryProfile) -> dict[str, Any]:
    findings = [
        {"kind": f.kind, "severity": f.severity, "title": printable(f.title), "steps": measured_steps(report, f)}
        for f in report.findings
    ]
    allocations = [
        {
            "buffer": each.buffer,
            "address": each.address,
            "size": each.size,
            "role": each.role,
            "made": each.made,
            "freed": each.freed,
            "scoped": each.scoped,
            "tensor": each.tensor,
        }
        for each in profile.allocations
    ]
    return {
        "regions": {r.buffer: {"banks": r.banks, "base": r.base, "capacity": r.capacity} for r in profile.regions},
        "ops": _table([_op(op) for op in profile.ops]),
        "allocations": _table(allocations),
        "findings": findings,
        "tightest": next((op.step for op in profile.tightest()), 0),
        "accuracy": report.accuracy and _accuracy(report.accuracy),
    }


def _op(op: OpMemory) -> dict[str, Any]:
    return {
        "op": printable(op.place.op),
        "loc": printable(op.place.loc),
        "location": printable(op.place.location),
        "line": op.place.line,
        "function": printable(op.function),
        "source": printable(str(op.source or "")),
        "ir": printable(op.ir),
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


def _accuracy(accuracy: Accuracy) -> dict[str, Any]:
    """Of an op's several results, the worst."""
    worst_last = sorted(accuracy.ops, key=lambda op: -op.accumulated.pcc)
    rows = {
        op.step: {
            "step": op.step,
            "pcc": op.accumulated.pcc,
            "rms": op.accumulated.rel_rms,
            "ownPcc": op.alone.pcc,
            "ownRms": op.alone.rel_rms,
        }
        for op in worst_last
    }
    limits = {"pcc": accuracy.tolerance.pcc, "rms": accuracy.tolerance.rel_rms}
    return {"values": accuracy.values, "limits": limits, "ops": _table([rows[step] for step in sorted(rows)])}


def _table(records: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {"keys": list(records[0]) if records else [], "rows": [list(record.values()) for record in records]}
