"""SARIF 2.1.0, which code scanning shows as annotations on the graph's lines."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..history.baseline import Baseline
from ..history.findings import fingerprint
from ..history.names import stable_path
from ..model.report import Finding, Report, Standing, Verdict
from ..model.text import printable
from .baseline import gone_findings
from .diagnostics import finding_lines, headline

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_INVALID = "invalid_input"
_RELATED_PLACES = 20

Json = dict[str, Any]


def sarif_report(reports: Sequence[Report], gone: Baseline | None = None) -> str:
    fingerprints = _Fingerprints()
    results = [result for report in reports for result in _results(report, fingerprints)]
    absent = [(report.file, finding) for report in reports for finding in gone_findings(report)]
    absent += [(report.file, finding) for report in (gone.reports if gone else ()) for finding in report.findings]
    results += [_absent(file, finding, fingerprints) for file, finding in absent]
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


class _Fingerprints:
    """Tells like findings apart by their order."""

    def __init__(self) -> None:
        self._seen: Counter[object] = Counter()

    def of(self, file: str, finding: Finding) -> Json:
        """Neither has the line, which changes at every compile. The second has no timestamp or serial number either."""
        uri = _uri(file)
        return {
            "finding/v1": self._digest(uri, (str(finding.kind), finding.op, finding.loc)),
            "finding/v2": self._digest(stable_path(unquote(uri)), fingerprint(finding)),
        }

    def _digest(self, graph: object, identity: object) -> str:
        self._seen[graph, identity] += 1
        return hashlib.sha256(json.dumps([graph, identity, self._seen[graph, identity]]).encode()).hexdigest()


def _results(report: Report, fingerprints: _Fingerprints) -> Iterator[Json]:
    if problem := report.error:
        place = _location(report.file, problem.line, problem.column)
        result = {"ruleId": _INVALID, "level": "error", "message": _message(problem.message), "locations": [place]}
        if report.baseline:
            result["baselineState"] = "new" if report.deciding_verdict is Verdict.INVALID else "unchanged"
        yield result
    for finding in report.findings:
        place = {**_location(report.file, finding.line), "logicalLocations": [{"name": printable(finding.loc)}]}
        result = {
            "ruleId": str(finding.kind),
            "level": str(finding.severity),
            "message": _message(headline(finding), *finding_lines(finding)),
            "locations": [place],
            "relatedLocations": [{"id": n, **other} for n, other in enumerate(_related(report.file, finding), 1)],
            "partialFingerprints": fingerprints.of(report.file, finding),
        }
        # The message has them too, but with their braces doubled.
        if options := [asdict(option) for fix in finding.fixes + finding.recompiles for option in fix.options]:
            result["properties"] = {"compilerOptions": options}
        if finding.baseline:
            result["baselineState"] = "new" if finding.baseline is Standing.NEW else "unchanged"
        yield result


def _absent(file: str, finding: Finding, fingerprints: _Fingerprints) -> Json:
    """It has no level, so that a tool which ignores baseline states does not raise it as an error."""
    return {
        "ruleId": str(finding.kind),
        "kind": "pass",
        "level": "none",
        "message": _message(f"gone: {headline(finding)}"),
        "locations": [_location(file)],
        "partialFingerprints": fingerprints.of(file, finding),
        "baselineState": "absent",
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
    # The name of a test follows that of its file.
    path = Path(os.path.abspath(re.sub(r"(?<=\.py)::.*", "", file)))
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd())))
    return path.as_uri()


def _message(*lines: str) -> Json:
    """In SARIF's plain text, braces are placeholders and square brackets can make a link."""
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
