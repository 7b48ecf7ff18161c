"""A schedule with the data types that TT-NN really returned, where those are not the declared ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ....device.tensors import stored_dtype
from ....ir.type_builder import interleaved_like
from ....model.failure import Failure, Kind, Severity
from ....model.program import Value
from ....model.schedule import Schedule, Step
from ....model.types import TensorType


def with_real_types(schedule: Schedule, failures: Iterable[Failure]) -> Schedule:
    """The runtime goes on with whatever an op returns. If that is always as declared, this is the same schedule."""
    real: dict[int, TensorType] = {}
    for failure in failures:
        if failure.kind is not Kind.RESULT_MISMATCH or failure.severity is Severity.ERROR:
            continue
        assert failure.actual and failure.position is not None
        slot = schedule.steps[failure.step].results[failure.position]
        declared = schedule.tensor(slot)
        if failure.actual.dtype is not stored_dtype(declared.dtype):
            layout = failure.actual.layout
            real[slot] = interleaved_like(
                declared, dtype=failure.actual.dtype, tiled=layout.tiled, buffer=layout.buffer
            )
    if not real:
        return schedule
    types = tuple(real.get(slot, type) for slot, type in enumerate(schedule.types))
    return replace(schedule, types=types, steps=tuple(_retyped_step(step, real) for step in schedule.steps))


def _retyped_step(step: Step, real: Mapping[int, TensorType]) -> Step:
    if real.keys().isdisjoint((*step.operands, *step.results)):
        return step
    operands = _retyped(step.op.operands, step.operands, real)
    results = _retyped(step.op.results, step.results, real)
    return replace(step, op=replace(step.op, operands=operands, results=results))


def _retyped(values: Sequence[Value], slots: Sequence[int], real: Mapping[int, TensorType]) -> tuple[Value, ...]:
    return tuple(Value(value.id, real.get(slot, value.type)) for value, slot in zip(values, slots, strict=True))
