"""An op whose values have other types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..model.program import Op, Value
from ..model.types import Type


def retyped_op(op: Op, types: Mapping[int, Type]) -> Op:
    """`types` go by the ids of values."""

    def retyped(values: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(Value(value.id, types.get(value.id, value.type)) for value in values)

    return replace(op, operands=retyped(op.operands), results=retyped(op.results))
