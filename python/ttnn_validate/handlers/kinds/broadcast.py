"""The shapes of an op's operands do not broadcast."""

from __future__ import annotations

from itertools import zip_longest

from ...model.failure import Kind
from ...model.wording import listed, maker
from ..base import Diagnosis, Handler
from ..case import Case


class BadBroadcast(Handler):
    """It proposes nothing: which of the shapes is the wrong one is for the model's author to say."""

    kind = Kind.BROADCAST
    pattern = r"Invalid subtile broadcast type|Broadcasting rule violation"

    def explain(self, case: Case) -> Diagnosis:
        title, types = "the shapes of its operands do not broadcast", case.operands.values()
        notes = tuple(
            f"operand {position} ({type}) comes from {maker(case.schedule.producer(slot))}"
            for (position, type), slot in zip(case.operands.items(), case.step.operands, strict=False)
        )
        columns = zip_longest(*(reversed(type.shape) for type in types), fillvalue=1)
        for axis, sizes in enumerate(columns, 1):
            if len(set(sizes) - {1}) > 1:
                explanation = f"in dimension -{axis} they are {listed(map(str, sizes))}; they must be equal, or 1"
                return Diagnosis(title, explanation, notes)
        return Diagnosis(title, "they broadcast by NumPy's rules, but not by this op's", notes)
