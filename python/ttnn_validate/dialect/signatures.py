"""Checks an op's counts of operands and results against its traits."""

from __future__ import annotations

from ..model.program import Op
from ..model.types import DEVICE_TYPE_TEXT
from ..model.wording import counted
from .traits import traits_of


def unknown_counts(op: Op) -> str | None:
    """Says so if the op has other counts than are known for it. Another release of tt-mlir may allow them."""
    traits = traits_of(op.name)
    if traits.operands is None:
        return None
    fewest, most = traits.operands
    operands = sum(value.type.text != DEVICE_TYPE_TEXT for value in op.operands)
    if operands < fewest:
        return f"it has {counted(operands, 'operand')}, and {op.name} takes at least {fewest}"
    if operands > most:
        return f"it has {counted(operands, 'operand')}, and {op.name} takes at most {most}"
    if len(op.results) != traits.results:
        return f"it has {counted(len(op.results), 'result')}, and {op.name} gives {traits.results}"
    return None
