"""What the pass says of memory, if it was asked to measure it."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.report import Report
from ..reports.memory import amount, peak_text
from .diagnostics import REMARK, Diagnostic


def memory_remarks(report: Report) -> Iterator[Diagnostic]:
    """A remark at the op where each kind of memory is fullest."""
    profile = report.memory
    if profile is None:
        return
    for peak in profile.peaks:
        if peak.size:
            region = profile.region(peak.buffer)
            place = profile.ops[peak.step].place
            figures = f"{peak_text(profile, peak)} of {amount(region, region.capacity)}"
            message = f"{peak.buffer.name} peaks at this '{place.op}': {figures}"
            yield Diagnostic(REMARK, message, line=place.line, location=place.location)
