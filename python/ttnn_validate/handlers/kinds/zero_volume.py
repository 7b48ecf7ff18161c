"""An op is given, or asked for, a tensor with no elements. TT-NN's message then speaks of something else."""

from __future__ import annotations

from ...model.failure import Kind
from ...model.schedule import ARGUMENT, Schedule, Step
from ...model.types import TensorType, Type
from ..base import Diagnosis, Handler
from ..case import Case, all_tensors
from ..remedies.phrases import named_tensors


class ZeroVolume(Handler):
    """Goes by the op's types, and blames the op that first made an empty tensor."""

    kind = Kind.ZERO_VOLUME

    def recognises(self, case: Case) -> bool:
        return any(map(_is_empty, all_tensors(case)))

    def explain(self, case: Case) -> Diagnosis:
        name, type = next((name, type) for name, type in named_tensors(case) if _is_empty(type))
        origin = _first_to_be_empty(case.schedule, case.step)
        is_another_op = origin is not case.step and origin.op.name != ARGUMENT
        return Diagnosis(
            title="it does not take a tensor with no elements",
            explanation=f"{name} is {type}, which is empty",
            notes=("fold the op away in the model, or in the compiler",),
            culprit=origin.index if is_another_op else None,
        )


def _is_empty(type: Type) -> bool:
    return isinstance(type, TensorType) and type.volume == 0


def _first_to_be_empty(schedule: Schedule, step: Step) -> Step:
    """Follows empty operands back to a step that has none."""
    while empty := [slot for slot in step.operands if _is_empty(schedule.types[slot])]:
        step = schedule.producer(empty[0])
    return step
