"""Parts of explanations that several handlers use."""

from __future__ import annotations

from ...model.types import TensorType
from ...model.wording import described, listed, maker
from ..case import Case

NO_FIGURES = "TT-NN's message gives no figures that could be read"


def given(case: Case) -> str:
    """What the op is given, for a failure of which nothing more is known."""
    if case.operands:
        return f"it is given {listed(map(described, case.operands.values()))}"
    if not case.results:
        return "it is given no tensor"
    return f"it is asked for {listed(map(described, case.results.values()))}"


def operand_maker(case: Case, position: int) -> str:
    """What made the operand at this position."""
    return maker(case.schedule.producer(case.step.operands[position]))


def named_tensors(case: Case) -> list[tuple[str, TensorType]]:
    """The op's operands and then its results, each with the words for it."""
    operands = [(f"operand {position}", type) for position, type in case.operands.items()]
    results = [("its result", type) for type in case.results.values()]
    return operands + results
