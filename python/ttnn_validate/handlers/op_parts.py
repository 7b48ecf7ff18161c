"""Small helpers for making and reading the ops of an edit."""

from __future__ import annotations

from collections.abc import Mapping

from ..model.attributes import Attributes
from ..model.location import Location
from ..model.program import Op, Value

INSERTED = -1
"""The id of an op that an edit adds."""


def new_op(
    name: str,
    location: Location,
    *,
    attributes: Attributes,
    operands: tuple[Value, ...] = (),
    results: tuple[Value, ...] = (),
) -> Op:
    return Op(INSERTED, name, operands=operands, results=results, attributes=attributes, location=location)


def anonymous(op: Op) -> Op:
    """The op without what tells it from its likes in other layers, as a key under which to remember work on it."""
    operands = tuple(Value(0, value.type) for value in op.operands)
    results = tuple(Value(0, value.type) for value in op.results)
    return Op(0, op.name, operands=operands, results=results, attributes=op.attributes)


def positions_of(value: Value, op: Op) -> list[int]:
    """Where the op takes this value among its operands."""
    return [position for position, operand in enumerate(op.operands) if operand.id == value.id]


def updated(texts: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    """The texts of attributes or fields, with these changes. None removes one."""
    merged = {**texts, **changes}
    return {name: text for name, text in merged.items() if text is not None}
