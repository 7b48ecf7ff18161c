"""The failures of one run, as the executor finds them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...model.failure import Failure, Kind, Severity
from ...model.schedule import Step
from .values import Values


class FailureLog:
    """Collects failures, and notes of each whether it may only follow from an earlier one."""

    def __init__(self, values: Values) -> None:
        self.failures: list[Failure] = []
        self._values = values

    def add(self, step: Step, message: str, kind: Kind | None, **details: Any) -> None:
        """`details` are further fields of `Failure`."""
        substitutes = self._values.substitutes
        follows = next((substitutes[slot] for slot in step.operands if slot in substitutes), None)
        severity = Severity.WARNING if kind is Kind.UNCHECKED else Severity.ERROR
        failure = Failure(step.index, message, kind=kind, severity=severity, follows=follows)
        self.failures.append(replace(failure, **details))

    def origin(self, step: Step) -> int:
        """The step at which the latest failure, which is this step's, began."""
        follows = self.failures[-1].follows
        return step.index if follows is None else follows

    def make_mismatch_an_error(self, step_index: int) -> None:
        for position, failure in enumerate(self.failures):
            if failure.step == step_index and failure.kind is Kind.RESULT_MISMATCH:
                self.failures[position] = replace(failure, severity=Severity.ERROR)
