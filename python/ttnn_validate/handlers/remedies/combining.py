"""Ways to build one edit out of several."""

from __future__ import annotations

from collections.abc import Callable

from ...model.types import TensorType
from ..case import Case
from ..rewriter import Rewriter

Change = Callable[[Rewriter], object]
"""What a `Proposal` takes as its edit."""
Conversion = Callable[[TensorType], TensorType | None]
"""Gives the type that a tensor should have, or None to leave it."""


def in_sequence(*changes: Change) -> Change:
    def make_all(rewriter: Rewriter) -> None:
        for change in changes:
            change(rewriter)

    return make_all


def convert_around(rewriter: Rewriter, case: Case, convert: Conversion) -> None:
    """Converts the failing op's operands before it, and its results back after it."""
    rewriter.convert_operands(case.op, _converted(case.operands, convert))
    rewriter.convert_results(case.op, _converted(case.results, convert))


def _converted(tensors: dict[int, TensorType], convert: Conversion) -> dict[int, TensorType]:
    converted = {}
    for position, type in tensors.items():
        if new_type := convert(type):
            converted[position] = new_type
    return converted
