"""Finds the ops that TT-NN would refuse while it captures a trace. A capture crashes a mock, so none is made."""

from __future__ import annotations

from typing import Any

from ...dialect.transfers import Transfer, known_transfer
from ...model.failure import Failure, Kind, Severity
from ...model.schedule import Step, Tracing

_NOT_WARMED_UP = "its program is first built while the trace is captured"


class TraceCheck:
    """Watches the steps of one run that stand in a traced function."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._programs = 0

    def before(self, step: Step) -> None:
        if step.tracing is Tracing.COLD:
            self._programs = self._device.num_program_cache_entries()

    def failure(self, step: Step, seen: Transfer | None) -> Failure | None:
        """For a step that has just run. `seen` is the transfer that a capture showed its call to make."""
        if step.tracing is Tracing.OUTSIDE:
            return None
        if transfer := known_transfer(step.op) or seen:
            return Failure(step.index, f"it {transfer} while a trace is captured", Kind.TRACE_UNSAFE)
        if step.tracing is Tracing.COLD and self._device.num_program_cache_entries() > self._programs:
            # Only a warning, since a graph that ran earlier on the device may have left that program in the cache.
            return Failure(step.index, _NOT_WARMED_UP, kind=Kind.TRACE_UNSAFE, severity=Severity.WARNING)
        return None
