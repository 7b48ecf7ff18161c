"""Ways around a kernel that gives wrong numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from ...dialect.attributes import array, number
from ...ir.attributes import make_attributes
from ...ir.type_builder import interleaved_like
from ...model.program import Op
from ...model.types import TILE
from ..base import Proposal
from ..op_parts import new_op
from ..rewriter import Rewriter

_KEY, _VALUE, _MASK = 1, 2, 3


def known_kernel_fault(op: Op) -> str | None:
    """What is known to go wrong in such an op's kernel."""
    if not _masks_a_partial_tile(op):
        return None
    keys = op.operands[_KEY].tensor.shape[-2]
    return f"with a mask, it attends to the padding of its {keys} keys too, unless the mask's padding is minus infinity"


def kernel_proposals(op: Op) -> Iterator[Proposal]:
    if _masks_a_partial_tile(op):
        summary = "pad the keys and values to whole tiles, and the mask with minus infinity"
        yield Proposal("whole tiles", summary, partial(_pad_keys, op=op))


def _masks_a_partial_tile(op: Op) -> bool:
    if op.name != "ttnn.scaled_dot_product_attention" or len(op.operands) <= _MASK:
        return False
    sizes = op.attributes.get("operandSegmentSizes")
    has_mask = sizes is None or sizes[_MASK] == 1
    return has_mask and op.operands[_KEY].tensor.shape[-2] % TILE != 0


def _pad_keys(rewriter: Rewriter, op: Op) -> None:
    _pad_operand(rewriter, op, _KEY, axis=-2, fill=0.0)
    _pad_operand(rewriter, op, _VALUE, axis=-2, fill=0.0)
    _pad_operand(rewriter, op, _MASK, axis=-1, fill=-math.inf)


def _pad_operand(rewriter: Rewriter, op: Op, position: int, *, axis: int, fill: float) -> None:
    """Hands the op a copy of this operand that ends on a whole tile along one axis."""
    operand = rewriter.current(op).operands[position]
    shape = list(operand.tensor.shape)
    missing = -shape[axis] % TILE
    shape[axis] += missing
    before_and_after = [0] * (2 * len(shape))
    before_and_after[2 * axis + 1] = missing

    padded = rewriter.new_value(interleaved_like(operand.tensor, shape))
    attributes = make_attributes({"padding": array(before_and_after), "use_multicore": "true", "value": number(fill)})
    rewriter.before(op).append(
        new_op("ttnn.pad", op.location, operands=(operand,), results=(padded,), attributes=attributes)
    )
    rewriter.after(op).append(rewriter.deallocation(padded, op.location))
    rewriter.set_operand(op, position, padded)
