"""Takes what an op returned, compares it with what the IR declares, and keeps it for the ops that follow."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ...device.live.inspect import is_tensor, tensor_spec
from ...device.plan import Plan, Planner
from ...dialect.one_chip_mesh import is_returned_whole
from ...dialect.other_shapes import other_shape_matters
from ...model.failure import Kind, Severity, TensorSpec
from ...model.schedule import Schedule, Step
from ...model.types import TILE, TensorType, Type
from ...model.wording import size
from .declared import differences, same_shape
from .failure_log import FailureLog
from .values import Values

_MOST_PAGES = (1 << 32) - 1


class ResultCheck:
    """Checks the results of one run."""

    def __init__(self, schedule: Schedule, planner: Planner, values: Values, log: FailureLog) -> None:
        self._schedule = schedule
        self._planner = planner
        self._values = values
        self._log = log
        self._conforming: dict[Type, tuple[Any, Any]] = {}
        """For each type, how TT-NN describes a tensor that was found to have it."""

    def keep(self, step: Step, plan: Plan, slot: int, handle: Any) -> bool:
        """Whether the run can go on with the result, as tt-mlir's runtime would."""
        declared = self._schedule.types[slot]
        if not isinstance(declared, TensorType) or not is_tensor(handle):
            self._values.handles[slot] = handle
            return True
        buffer = declared.buffer
        identity = (handle.storage_type(), handle.spec)
        if plan.sample or identity != self._conforming.get(declared):
            if _overflows(declared):
                message = f"its result of {size(declared.size_in_bytes)} has more pages than TT-NN counts in 32 bits"
                self._log.add(step, message, Kind.OP_REJECTED)
                return False
            actual = tensor_spec(handle)
            if plan.sample:
                actual = replace(actual, shape=plan.sample.scaled(actual.shape))
            if differences(actual, declared):
                if not self._is_usable(step, slot, actual):
                    return False
            elif not plan.sample:
                self._conforming[declared] = identity
            buffer = actual.layout.buffer
        if not self._planner.is_virtual(declared) or buffer is not declared.buffer:
            self._values.define(slot, handle, buffer, operands=step.operands)
        return True

    def _is_usable(self, step: Step, slot: int, actual: TensorSpec) -> bool:
        """Reports how a result differs from its type."""
        declared = self._schedule.tensor(slot)
        if same_shape(actual, declared) or is_returned_whole(self._schedule, step, actual.shape):
            self._report(step, slot, actual, severity=Severity.WARNING)
            return True
        real_shapes = {**self._values.reshaped_shapes(), slot: actual.shape}
        if math.prod(actual.shape) != declared.volume or other_shape_matters(self._schedule, slot, real_shapes):
            self._report(step, slot, actual, severity=Severity.ERROR)
            return False
        origin = self._values.reshaped_origin(step.operands)
        self._values.reshaped[slot] = step.index if origin is None else origin
        if origin is None or differences(replace(actual, shape=declared.shape), declared):
            self._report(step, slot, actual, severity=Severity.WARNING)
        else:
            # It only takes after its operand, which is reported.
            self._values.substitutes[slot] = origin
        return True

    def _report(self, step: Step, slot: int, actual: TensorSpec, severity: Severity) -> None:
        message = f"TT-NN returned {' and '.join(differences(actual, self._schedule.tensor(slot)))}"
        position = step.results.index(slot)
        self._log.add(step, message, Kind.RESULT_MISMATCH, severity=severity, position=position, actual=actual)
        if severity is Severity.WARNING:
            self._values.substitutes[slot] = self._log.origin(step)


def _overflows(type: TensorType) -> bool:
    """TT-NN then allocates a fraction of the tensor, and says nothing."""
    if type.on_host:
        return False
    pages = math.prod(type.padded_shape) // (TILE * TILE) if type.tiled else math.prod(type.shape[:-1])
    return pages > _MOST_PAGES
