"""The parts of a real result that its op does not define."""

from __future__ import annotations

from ..dialect.traits import traits_of
from ..host.exact import Array
from ..model.program import Op


def with_undefined_zeroed(op: Op, result: Array) -> Array:
    """The host has zeros there, and a kernel whatever was in its memory."""
    if not traits_of(op.name).pads_batch:
        return result
    batch = op.operands[0].tensor.shape[1]
    zeroed = result.copy()
    zeroed[..., batch:, :] = 0
    return zeroed
