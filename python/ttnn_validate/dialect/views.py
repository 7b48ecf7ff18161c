"""When an op's result is a view: another name for its operand's buffer, through which a write reaches both."""

from __future__ import annotations

from ..model.program import Op
from ..model.types import TILE, TensorType
from .traits import ops_in, traits_of
from .vocabulary import Family

RESHAPES = ops_in(Family.RESHAPE)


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
    if traits_of(op.name).family is Family.CONVERSION:
        return source.layout == result.layout
    # Padding within the last tiles moves nothing.
    return source.volume == result.volume or source.padded_shape == result.padded_shape


def is_view(op: Op) -> bool:
    """Whether it has no element to move, so that TT-NN makes no copy."""
    if traits_of(op.name).family not in (Family.RESHAPE, Family.CONVERSION) or not may_be_view(op):
        return False
    source = op.operands[0].tensor
    result = op.results[0].tensor
    if source.layout is None or source.layout != result.layout:
        return False
    if source.shape[-1:] != result.shape[-1:] or source.volume != result.volume:
        return False
    if not source.tiled or _height(source) == _height(result):
        return True
    return _height(source) % TILE == 0 and _height(result) % TILE == 0


def needs_page_table(op: Op) -> bool:
    """Whether it is a reshape that moves tiles. TT-NN works out where each element goes on the host, which is slow."""
    if op.name not in RESHAPES or not op.operands or not op.results:
        return False
    types = (op.operands[0].type, op.results[0].type)
    if not all(isinstance(type, TensorType) and type.tiled and not type.on_host for type in types):
        return False
    return not is_view(op)


def page_table_of(op: Op) -> tuple[str, str]:
    """The same for ops that share their page table."""
    return op.operands[0].type.text, op.results[0].type.text


def _height(type: TensorType) -> int:
    return type.shape[-2] if len(type.shape) > 1 else 1
