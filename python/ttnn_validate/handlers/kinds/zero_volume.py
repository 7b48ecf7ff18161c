"""An op is given, or asked for, a tensor with no elements. TT-NN's message then speaks of something else."""

from __future__ import annotations

from ...model.failure import Kind
from ...model.schedule import ARGUMENT
from ..base import Diagnosis, Handler
from ..case import Case


class ZeroVolume(Handler):
    kind = Kind.ZERO_VOLUME

    def recognises(self, case: Case) -> bool:
        return any(type.volume == 0 for type in (*case.operands.values(), *case.results.values()))

    def explain(self, case: Case) -> Diagnosis:
        schedule, step = case.schedule, case.step
        named = [(f"operand {position}", type) for position, type in case.operands.items()]
        name, type = next(
            (pair for pair in named + [("its result", type) for type in case.results.values()] if pair[1].volume == 0),
            ("a tensor", None),
        )
        while empty := [slot for slot in step.operands if getattr(schedule.types[slot], "volume", 1) == 0]:
            step = schedule.producer(empty[0])
        return Diagnosis(
            "it does not take a tensor with no elements",
            f"{name} is {type}, which is empty",
            ("fold the op away in the model, or in the compiler",),
            None if step is case.step or step.op.name == ARGUMENT else step.index,
        )
