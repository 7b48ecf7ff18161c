"""A report as users get it. Only the pass needs the `Prose` in it, and libraries refuse a subclass of `str`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import msgspec

from ..model.accuracy import Blame
from ..model.report import Finding, InputProblem, Repair, Report


def without_prose(report: Report) -> Report:
    """The rows of the analyses hold none, and are too many to be copied for nothing."""
    accuracy = report.accuracy
    if accuracy:
        accuracy = replace(accuracy, blames=_plain(accuracy.blames, tuple[Blame, ...]))
    return replace(
        report,
        findings=_plain(report.findings, tuple[Finding, ...]),
        notes=tuple(map(str, report.notes)),
        accuracy=accuracy,
        repair=_plain(report.repair, Repair | None),
        error=_plain(report.error, InputProblem | None),
    )


def _plain(value: object, type: Any) -> Any:
    return msgspec.convert(msgspec.to_builtins(value, enc_hook=str), type)
