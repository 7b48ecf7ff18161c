"""SARIF 2.1.0, which code scanning shows as annotations on the graph's lines."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..model.report import Finding, Report
from ..model.text import printable
from .diagnostics import finding_lines, headline

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_INVALID = "invalid_input"
_RELATED_PLACES = 20

Json = dict[str, Any]


def sarif_report(reports: Sequence[Report]) -> str:
    results = [result for report in reports for result in _results(report)]
    rules = [{"id": rule} for rule in sorted({result["ruleId"] for result in results})]
    notes = [
        {"level": "note", "message": _message(note), "locations": [_location(report.file)]}
        for report in reports
        for note in report.notes
    ]
    run = {
        "tool": {"driver": {"name": "ttnn-validate", "version": version("ttnn-validate"), "rules": rules}},
        "invocations": [
            {"executionSuccessful": not any(report.error for report in reports), "toolExecutionNotifications": notes}
        ],
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _results(report: Report) -> Iterator[Json]:
    if problem := report.error:
        place = _location(report.file, problem.line, problem.column)
        yield {"ruleId": _INVALID, "level": "error", "message": _message(problem.message), "locations": [place]}
    seen: Counter[tuple[str, str, str]] = Counter()
    for finding in report.findings:
        # Without the line, which changes whenever the model is compiled anew.
        identity = (str(finding.kind), finding.op, finding.loc)
        seen[identity] += 1
        fingerprint = hashlib.sha256(json.dumps([_uri(report.file), identity, seen[identity]]).encode()).hexdigest()
        place = {**_location(report.file, finding.line), "logicalLocations": [{"name": printable(finding.loc)}]}
        yield {
            "ruleId": str(finding.kind),
            "level": str(finding.severity),
            "message": _message(headline(finding), *finding_lines(finding)),
            "locations": [place],
            "relatedLocations": [{"id": n, **other} for n, other in enumerate(_related(report.file, finding), 1)],
            "partialFingerprints": {"finding/v1": fingerprint},
        }


def _related(file: str, finding: Finding) -> Iterator[Json]:
    if source := finding.source:
        yield {**_location(source.file, source.line, source.column), "message": _message("the op comes from here")}
    for caller in finding.callers:
        yield {**_location(caller.file, caller.line, caller.column), "message": _message("called from here")}
    if finding.culprit:
        yield {**_location(file, finding.culprit.line), "message": _message(f"caused by {finding.culprit}")}
    for place in finding.places[1 : 1 + _RELATED_PLACES]:
        yield {**_location(file, place.line), "message": _message(f"the same at {place}")}


def _location(file: str, line: int | None = None, column: int | None = None) -> Json:
    region = {"startLine": max(line or 1, 1)}
    if column:
        region["startColumn"] = column
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(file)}, "region": region}}


def _uri(file: str) -> str:
    """Relative to the working folder where it lies below it, as code scanning wants."""
    path = Path(os.path.abspath(file))
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd())))
    return path.as_uri()


def _message(*lines: str) -> Json:
    """In SARIF's plain text, braces are placeholders and square brackets can make a link."""
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
