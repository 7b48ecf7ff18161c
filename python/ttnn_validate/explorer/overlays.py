"""Figures to colour the nodes by."""

from __future__ import annotations

from typing import Any

from model_explorer.node_data_builder import GradientItem, GraphNodeData, NodeDataResult, ThresholdItem

from ..model.errors import UsageError
from ..model.report import Report
from ..model.types import Buffer
from ..reports.memory import share

_GOOD, _NEAR, _BAD = "#b7e4c7", "#ffe2a8", "#ff8f8f"
_LOW, _HIGH = "#e6eefc", "#6aa2f7"
_NEARLY_FULL = 85


def memory_overlays(report: Report, steps: range) -> list[GraphNodeData]:
    profile = report.memory
    if profile is None:
        raise UsageError("memory could not be measured; run ttnn-validate on the file to see why")

    def percentages(buffer: Buffer) -> dict[str, NodeDataResult]:
        region = profile.region(buffer)
        peaks = ((step, profile.ops[step].usage(buffer).peak) for step in steps)
        return {str(step): NodeDataResult(round(100 * share(region, peak), 2)) for step, peak in peaks}

    l1 = percentages(Buffer.L1)
    # Scratch can collide with a tensor that lies low while L1 as a whole has room.
    for op in (profile.ops[step] for step in steps if profile.ops[step].is_short):
        l1[str(op.step)].bgColor = _BAD
    # The last is the one that is shown first.
    return [
        _overlay(
            "DRAM peak, % of capacity",
            percentages(Buffer.DRAM),
            gradient=[GradientItem(0, _LOW), GradientItem(1, _HIGH)],
        ),
        _overlay(
            "L1 peak, % of capacity", l1, thresholds=[ThresholdItem(_NEARLY_FULL, _GOOD), ThresholdItem(100, _NEAR)]
        ),
    ]


def accuracy_overlays(report: Report, steps: range) -> list[GraphNodeData]:
    accuracy = report.accuracy
    worst_last = (
        sorted((op for op in accuracy.ops if op.step in steps), key=lambda op: -op.accumulated.pcc) if accuracy else []
    )
    if not accuracy or not worst_last:
        raise UsageError(
            "no op of this function has a PCC: either none of them computes anything, or one could not be evaluated. "
            "Run ttnn-validate --enable-golden on the file to see which"
        )
    results = {
        str(op.step): NodeDataResult(round(op.accumulated.pcc, 6), _GOOD if op.accumulated.passed else _BAD)
        for op in worst_last
    }
    return [_overlay(f"PCC ({accuracy.values} values)", results)]


def _overlay(name: str, results: dict[str, NodeDataResult], **colours: Any) -> GraphNodeData:
    """Neither peaks nor PCCs add up, so no sums are shown."""
    return GraphNodeData(results, name, hideInChildrenStatsTable=True, hideAggregatedStats=["sum"], **colours)
