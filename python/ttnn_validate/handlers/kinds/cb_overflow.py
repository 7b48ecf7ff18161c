"""An op's scratch buffers would not fit even in an empty L1."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...device import messages
from ...device.messages import Complaint
from ...dialect.attributes import array, integer
from ...ir.attributes import make_attributes
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.program import Op, Value
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis, Proposal
from ..case import Case
from ..op_parts import new_op
from ..remedies.l1 import L1Handler
from ..remedies.phrases import NO_FIGURES
from ..remedies.placement import through_dram
from ..rewriter import Rewriter

_TITLE = "its scratch buffers do not fit in a core's L1"
_ITS_OWN_DOING = "this depends on the op's shapes and configuration, not on other ops"


class BufferOverflow(L1Handler):
    """Says how much scratch the op needs. No other op is to blame."""

    kind = Kind.CB_OVERFLOW
    pattern = Complaint.SCRATCH_TOO_LARGE.pattern

    def culprit(self, case: Case) -> int | None:
        return None

    def explain(self, case: Case) -> Diagnosis:
        pool = case.failure.pool(Buffer.L1)
        if overflow := messages.overflow(case.message):
            base = pool.base if pool else 0
            needed = size(overflow.scratch_end - base)
            explanation = f"needs {needed} of scratch per core; an empty core has {size(overflow.l1_end - base)}"
            return Diagnosis(_TITLE, explanation, (_ITS_OWN_DOING,))
        if slicing := messages.no_slicing(case.message):
            explanation = f"even its thinnest slice needs more than the {size(slicing.available)} that a core has free"
            return Diagnosis(_TITLE, explanation, self.notes(case))
        over = messages.over_budget(case.message)
        if over and over.for_one_row:
            explanation = f"needs {size(over.needed)} per core for a single row; an empty core has {size(over.budget)}"
            return Diagnosis(_TITLE, explanation, (_ITS_OWN_DOING,))
        explanation = "it needs more scratch per core than a core has"
        if pool:
            explanation += f" ({size(pool.capacity)})"
        notes = (_ITS_OWN_DOING,) if over else (_ITS_OWN_DOING, NO_FIGURES)
        return Diagnosis(_TITLE, explanation, notes)


class ConcatOverflow(BufferOverflow):
    """The same for `concat`, which goes row by row unless its tensors are whole tiles, and so fails on long rows."""

    ops = frozenset({"ttnn.concat"})

    def propose(self, case: Case) -> Iterator[Proposal]:
        shape = case.results[0].shape
        if len(shape) > 1 and isinstance(case.op.attributes.get("dim"), int):
            # The shortest of the other axes, and one of size 1 only if there is no other.
            axis = min(range(len(shape) - 1), key=lambda axis: (shape[axis] == 1, shape[axis]))
            summary = f"swap its long last dimension with dimension {axis}, and back"
            yield Proposal("transposed", summary, partial(_concat_transposed, op=case.op, axis=axis))
        yield from super().propose(case)


def _concat_transposed(rewriter: Rewriter, op: Op, axis: int) -> None:
    through_dram(rewriter, op)
    op = rewriter.current(op)
    rank = len(op.results[0].tensor.shape)
    order = _swapped_with_last(tuple(range(rank)), axis)
    permutation = make_attributes({"permutation": array(order, "i64")})
    permute = partial(new_op, "ttnn.permute", op.location, attributes=permutation)

    def transposed(value: Value) -> Value:
        shape = _swapped_with_last(value.tensor.shape, axis)
        return rewriter.new_value(interleaved_like(value.tensor, shape))

    for position, operand in enumerate(op.operands):
        copy = transposed(operand)
        rewriter.before(op).append(permute(operands=(operand,), results=(copy,)))
        rewriter.set_operand(op, position, copy)
        rewriter.after(op).insert(0, rewriter.deallocation(copy, op.location))
    joined = transposed(op.results[0])
    rewriter.set_results(op, (joined,))
    rewriter.set_attributes(op, {"dim": integer(order[op.attributes["dim"]])})
    back = permute(operands=(joined,), results=op.results)
    rewriter.after(op)[:0] = [back, rewriter.deallocation(joined, op.location)]


def _swapped_with_last(items: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return (*items[:axis], items[-1], *items[axis + 1 : -1], items[axis])
