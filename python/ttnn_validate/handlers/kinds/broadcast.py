"""The shapes of an op's operands do not broadcast."""

from __future__ import annotations

from itertools import zip_longest

from ...device.messages import Complaint
from ...model.failure import Kind
from ...model.prose import Prose
from ...model.wording import listed, maker
from ..base import Diagnosis, Handler
from ..case import Case

_TITLE = "the shapes of its operands do not broadcast"


class BadBroadcast(Handler):
    """Names the dimension that differs. It proposes nothing: only the model's author knows which shape is wrong."""

    kind = Kind.BROADCAST
    pattern = Complaint.BROADCAST.pattern

    def explain(self, case: Case) -> Diagnosis:
        notes = []
        for (position, type), slot in zip(case.operands.items(), case.step.operands, strict=False):
            notes.append(Prose(f"operand {position} ({type}) comes from ", maker(case.schedule.producer(slot))))
        return Diagnosis(_TITLE, _disagreement(case), tuple(notes))


def _disagreement(case: Case) -> str:
    last_axis_first = [reversed(type.shape) for type in case.operands.values()]
    for axis, sizes in enumerate(zip_longest(*last_axis_first, fillvalue=1), start=1):
        if len(set(sizes) - {1}) > 1:
            return f"in dimension -{axis} they are {listed(map(str, sizes))}; they must be equal, or 1"
    return "they broadcast by NumPy's rules, but not by this op's"
