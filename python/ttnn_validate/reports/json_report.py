"""The JSON report. Keys may be added to it, and none is taken away or changes its meaning."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from ..model.report import Report

FORMAT = 1


def json_report(reports: Sequence[Report], skipped: Sequence[Report] = ()) -> str:
    """`skipped` are the files of a folder that hold an earlier stage of the compiler."""
    document = {
        "format": FORMAT,
        "results": [json_result(report) for report in reports],
        "skipped": [{"file": report.file, "dialect": report.error.dialect} for report in skipped if report.error],
    }
    # A path may hold bytes that are not text, which only the standard library escapes.
    return json.dumps(document, indent=None if any(report.memory for report in reports) else 2) + "\n"


def json_result(report: Report) -> dict[str, Any]:
    result: dict[str, Any] = msgspec.to_builtins(replace(report, file=""))
    result["file"] = report.file
    # Whole modules go to files of their own.
    for holder in (result["repair"] or {}, *result["reproducers"]):
        holder.pop("text", None)
    return result
