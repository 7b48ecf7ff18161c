"""Edits that keep a block-float tensor in a wider format."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...dialect.traits import traits_of
from ...dialect.vocabulary import Family
from ...host.chip.compute import weights_dtype
from ...ir.type_builder import interleaved_like
from ...model.program import Op
from ...model.schedule import RETURN, Schedule, Step
from ...model.types import DType, TensorType
from ..rewriter import Inapplicable, Rewriter
from .combining import Change, in_sequence
from .configs import preparations, set_convolution_fields

WIDER_FORMATS = (DType.BFP8, DType.BF16)
"""The cheaper first."""
_NARROW_AND_WIDER = ((DType.BFP4, DType.BFP8), (DType.BFP4, DType.BF16), (DType.BFP8, DType.BF16))


def is_convolution(op: Op) -> bool:
    return traits_of(op.name).family is Family.CONVOLUTION


def widenings(schedule: Schedule, steps: Sequence[Step], wider: DType) -> list[Change]:
    """One change for each of these steps whose weights or result are in a narrower format."""
    changes = []
    for step in steps:
        if is_convolution(step.op) and (weights_dtype(step.op), wider) in _NARROW_AND_WIDER:
            changes.append(_wider_weights(schedule, step, wider))
        elif _chooses_its_format(step) and (schedule.tensor(step.results[0]).dtype, wider) in _NARROW_AND_WIDER:
            changes.append(partial(_widen, schedule=schedule, slot=step.results[0], dtype=wider))
    return changes


def _wider_weights(schedule: Schedule, convolution: Step, wider: DType) -> Change:
    changes = [partial(set_convolution_fields, schedule=schedule, step=convolution, weights_dtype=str(wider))]
    for preparation in preparations(schedule, convolution):
        changes.append(partial(_widen, schedule=schedule, slot=preparation.results[0], dtype=wider))
    return in_sequence(*changes)


def _chooses_its_format(step: Step) -> bool:
    """Whether its result's data type is its own doing. An argument's is the caller's, and a move's its operand's."""
    op = step.op
    if op.id < 0 or not step.results:
        return False
    if op.name != "ttnn.to_layout":
        return not traits_of(op.name).passes_dtype_on
    # Alone among the moves, it may also cast.
    source = op.operands[0].type if op.operands else None
    return not isinstance(source, TensorType) or source.dtype is not op.results[0].tensor.dtype


def _widen(rewriter: Rewriter, schedule: Schedule, slot: int, dtype: DType) -> None:
    """Retypes a value, and the values that it is only moved into."""
    type = schedule.tensor(slot)
    is_returned = any(user.name == RETURN for user in rewriter.users(schedule.value(slot)))
    if type.shard or is_returned:
        raise Inapplicable("its type is fixed")
    maker = schedule.producer(slot)
    wider_type = interleaved_like(type, dtype=dtype, buffer=type.buffer)
    rewriter.retype_result(maker.op, maker.results.index(slot), wider_type)
    for index in schedule.users[slot]:
        user = schedule.steps[index]
        if traits_of(user.op.name).passes_dtype_on and schedule.tensor(user.results[0]).dtype is type.dtype:
            _widen(rewriter, schedule, slot=user.results[0], dtype=dtype)
