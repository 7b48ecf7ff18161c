"""Finds an op that would come to read a sharded operand, and would then take its elements in another order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...dialect.traits import traits_of
from ...model.program import Function, Op
from ...model.types import TensorType


def harmful_sharding(original: Function, edited: Function) -> str | None:
    """Says which op of the edited function reads shards in an order of their own, and was given none before."""
    before = list(_readers_of_shards(original))
    after = list(_readers_of_shards(edited))
    ids_before = {op.id for op in before}
    ids_after = {op.id for op in after}
    # A new op may take the place of one that read shards already.
    replaced = Counter(op.name for op in before if op.id not in ids_after)
    for op in after:
        if op.id in ids_before:
            continue
        if op.id >= 0 or not replaced[op.name]:
            return f"{op.place} would read its operand in another order once that is sharded"
        replaced[op.name] -= 1
    return None


def _readers_of_shards(function: Function) -> Iterator[Op]:
    for op in function.ops:
        if traits_of(op.name).reorders_shards and op.operands:
            type = op.operands[0].type
            if isinstance(type, TensorType) and type.shard:
                yield op
