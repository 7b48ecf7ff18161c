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
    # Rows for every op would be several times as long if they were indented.
    indent = None if any(report.memory for report in reports) else 2
    # A path may hold bytes that are not text, which only the standard library escapes.
    return json.dumps(document, indent=indent) + "\n"


def json_result(report: Report) -> dict[str, Any]:
    result: dict[str, Any] = msgspec.to_builtins(replace(report, file="", steps=()))
    result["file"] = report.file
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
