"""The overlays: for each node, a figure to colour it by."""

from __future__ import annotations

from typing import Any

from model_explorer.node_data_builder import GradientItem, GraphNodeData, NodeDataResult, ThresholdItem

from ..model.accuracy import VALUES_IN_WORDS
from ..model.errors import UsageError
from ..model.memory import MemoryProfile
from ..model.report import Report
from ..model.types import Buffer
from ..reports.memory import share

_GREEN = "#b7e4c7"
_AMBER = "#ffe2a8"
_RED = "#ff8f8f"
_PALE_BLUE = "#e6eefc"
_BLUE = "#6aa2f7"
_NEARLY_FULL_PERCENT = 85


def memory_overlays(report: Report, steps: range) -> list[GraphNodeData]:
    profile = report.memory
    if profile is None:
        raise UsageError("memory could not be measured; run ttnn-validate on the file to see why")

    dram = _peak_percentages(profile, Buffer.DRAM, steps)
    gradient = [GradientItem(0, _PALE_BLUE), GradientItem(1, _BLUE)]

    l1 = _peak_percentages(profile, Buffer.L1, steps)
    thresholds = [ThresholdItem(_NEARLY_FULL_PERCENT, _GREEN), ThresholdItem(100, _AMBER)]
    for step in steps:
        # Scratch can collide with a tensor that lies low while L1 as a whole has room.
        if profile.ops[step].is_short:
            l1[str(step)].bgColor = _RED

    # The last is the one that is shown first.
    return [
        _overlay("DRAM peak, % of capacity", dram, gradient=gradient),
        _overlay("L1 peak, % of capacity", l1, thresholds=thresholds),
    ]


def _peak_percentages(profile: MemoryProfile, buffer: Buffer, steps: range) -> dict[str, NodeDataResult]:
    region = profile.region(buffer)
    results = {}
    for step in steps:
        peak = profile.ops[step].usage(buffer).peak
        results[str(step)] = NodeDataResult(round(100 * share(region, peak), 2))
    return results


def accuracy_overlays(report: Report, steps: range) -> list[GraphNodeData]:
    accuracy = report.accuracy
    rows = [row for row in accuracy.ops if row.step in steps] if accuracy else []
    if not accuracy or not rows:
        raise UsageError(
            "no op of this function has a PCC: either none of them computes anything, or one could not be evaluated. "
            "Run ttnn-validate --enable-golden on the file to see which"
        )
    results = {}
    # The worst comes last, so that it is the one that stays for an op with several results.
    for row in sorted(rows, key=lambda row: -row.accumulated.pcc):
        colour = _GREEN if row.accumulated.passed else _RED
        results[str(row.step)] = NodeDataResult(round(row.accumulated.pcc, 6), colour)
    return [_overlay(f"PCC ({VALUES_IN_WORDS[accuracy.values]})", results)]


def _overlay(name: str, results: dict[str, NodeDataResult], **colours: Any) -> GraphNodeData:
    """Neither peaks nor PCCs add up, so no sums are shown."""
    return GraphNodeData(results, name, hideInChildrenStatsTable=True, hideAggregatedStats=["sum"], **colours)
