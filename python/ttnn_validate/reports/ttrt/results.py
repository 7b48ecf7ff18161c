"""The result file, the artifacts and the exit status of `ttrt run`, in the shape that tt-mlir's own ttrt gives them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...model.failure import Kind, Severity
from ...model.report import Report, Verdict
from ..diagnostics import headline
from ..json_report import json_report
from .golden_results import golden_results
from .memory_results import memory_results

_TEST_ERRORS_ONLY = 42
_DURATIONS = ("submit", "get_outputs", "submit_plus_get_outputs", "ttnn_api", "device_kernel")


@dataclass(frozen=True, slots=True)
class ProgramRun:
    """The report of one program of a binary."""

    index: int
    report: Report


@dataclass(frozen=True, kw_only=True, slots=True)
class RunSettings:
    """The flags that each entry of the result file repeats."""

    log_file: str
    artifacts: str
    program_index: str
    loops: int


def result_entry(file: str, runs: Sequence[ProgramRun], settings: RunSettings, *, in_folder: bool) -> dict[str, Any]:
    """What the result file says of one binary."""
    problems = [problem for run in runs for problem in _problems(run.report)]
    if in_folder and all(run.report.error and run.report.error.dialect for run in runs):
        result = "skip"
    elif not problems:
        result = "pass"
    elif all(kind is Kind.GOLDEN_MISMATCH for kind, _ in problems):
        result = "test_error"
    else:
        result = "error"
    entry: dict[str, Any] = {
        "file_path": file,
        "result": result,
        "exception": "\n".join(text for _, text in problems),
        "log_file": settings.log_file,
        "artifacts": settings.artifacts,
        "program_index": settings.program_index,
    }
    if not problems:
        # Nothing is timed here, so each duration is null.
        durations = {f"total_{name}_duration_ns": None for name in _DURATIONS}
        loops = {f"loop_{number}": durations for number in range(settings.loops)}
        entry["program_results"] = {f"program_index_{run.index}": loops for run in runs}
    return entry


def _problems(report: Report) -> Iterator[tuple[Kind | None, str]]:
    """ttrt has no verdict for what was not checked, which must not pass, so that is an error here."""
    if report.error:
        position = f"line {report.error.line}: " if report.error.line else ""
        yield None, position + report.error.message
    for finding in report.findings:
        keeps_it_from_passing = finding.kind is Kind.UNCHECKED and report.verdict is not Verdict.FAIL
        if finding.severity is Severity.ERROR or keeps_it_from_passing:
            yield finding.kind, f"line {finding.line}: {headline(finding)}: {finding.message}"


def result_file(entries: Sequence[dict[str, Any]]) -> str:
    return json.dumps(entries, indent=2) + "\n"


def exit_status(entries: Sequence[dict[str, Any]]) -> int:
    results = {entry["result"] for entry in entries}
    if "error" in results or results == {"skip"}:
        return 1
    return _TEST_ERRORS_ONLY if "test_error" in results else 0


def artifact_files(report: Report) -> Iterator[tuple[str, str]]:
    """The name and content of each file of one program's folder."""
    yield "report.json", json_report([report])
    if report.memory:
        yield "memory_results.json", memory_results(report.memory)
    if report.accuracy:
        yield "golden_results.json", golden_results(report.accuracy)
