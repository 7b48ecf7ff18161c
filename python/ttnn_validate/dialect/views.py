"""When an op's result is a view: another name for its operand's buffer, through which a write reaches both."""

from __future__ import annotations

from ..model.program import Op
from ..model.types import TILE, TensorType
from .traits import traits_of

RESHAPES = frozenset({"ttnn.reshape", "ttnn.view"})
_CONVERSIONS = frozenset({"ttnn.to_device", "ttnn.to_layout", "ttnn.to_memory_config", "ttnn.typecast"})


def may_be_view(op: Op) -> bool:
    """Whether nothing in its types rules a view out."""
    if not (traits_of(op.name).may_alias and op.operands and op.results):
        return False
    source = op.operands[0].type
    result = op.results[0].type
    if not (isinstance(source, TensorType) and isinstance(result, TensorType)):
        return False
    if (source.dtype, source.tiled, source.buffer) != (result.dtype, result.tiled, result.buffer):
        return False
    if op.name in _CONVERSIONS:
        return source.layout == result.layout
    # Padding within the last tiles moves nothing.
    return source.volume == result.volume or source.padded_shape == result.padded_shape


def is_view(op: Op) -> bool:
    """Whether it has no element to move, so that TT-NN makes no copy."""
    if op.name not in RESHAPES | _CONVERSIONS or not may_be_view(op):
        return False
    source = op.operands[0].tensor
    result = op.results[0].tensor
    if source.layout is None or source.layout != result.layout:
        return False
    if source.shape[-1:] != result.shape[-1:] or source.volume != result.volume:
        return False
    heights = {type.shape[-2] if len(type.shape) > 1 else 1 for type in (source, result)}
    return not source.tiled or len(heights) == 1 or all(height % TILE == 0 for height in heights)
