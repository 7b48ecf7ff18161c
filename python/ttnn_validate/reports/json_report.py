"""The JSON report. Keys may be added to it, and none is taken away or changes its meaning."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from ..history.baseline import Baseline
from ..model.report import JSON_FORMAT, Report, Verdict
from .baseline import counts


def json_report(
    reports: Sequence[Report],
    skipped: Sequence[Report] = (),
    gone: Baseline | None = None,
    only_in_old: Sequence[Report] = (),
) -> str:
    """`skipped` are the files of a folder that hold an earlier stage of the compiler. `gone` is what `against` left."""
    document = {
        "format": JSON_FORMAT,
        "results": [json_result(report) for report in reports],
        "skipped": [{"file": report.file, "dialect": report.error.dialect} for report in skipped if report.error],
        "baseline": _since(reports, gone) if gone else None,
        "only_in_old": [report.file for report in only_in_old],
    }
    # Rows for every op would be several times as long if they were indented.
    indent = None if any(report.memory for report in reports) else 2
    # A path may hold bytes that are not text, which only the standard library escapes.
    return json.dumps(document, indent=indent) + "\n"


def _since(reports: Sequence[Report], gone: Baseline) -> dict[str, Any]:
    return {
        "file": gone.file,
        "verdict": Verdict.worst(report.deciding_verdict for report in reports),
        **counts(reports, gone),
        "gone": [{"file": report.file, "verdict": report.verdict} for report in gone.reports],
    }


def json_result(report: Report) -> dict[str, Any]:
    result: dict[str, Any] = msgspec.to_builtins(replace(report, steps=()))
    del result["steps"]
    # Like memory and accuracy, each analysis has the key of its name.
    for table in result.pop("tables"):
        result[table.pop("name")] = table
    # Whole modules go to files of their own.
    if result["repair"]:
        del result["repair"]["text"]
    for reproducer in result["reproducers"]:
        del reproducer["text"]
        del reproducer["data"]
    return result
