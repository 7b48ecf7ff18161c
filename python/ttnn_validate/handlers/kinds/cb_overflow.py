"""An op's scratch buffers would not fit even in an empty L1."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from ...ir.attributes import make_attributes
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.program import Op, Value
from ...model.types import Buffer
from ...model.wording import size
from ..base import Diagnosis, Proposal
from ..case import Case
from ..remedies.l1 import L1Handler
from ..remedies.placement import through_dram
from ..rewriter import Rewriter

Item = TypeVar("Item")


class BufferOverflow(L1Handler):
    kind = Kind.CB_OVERFLOW
    pattern = (
        r"beyond max L1 size|exceeds per-core L1 capacity|does not fit in the per-core L1 budget"
        r"|exceeds per-core L1 budget|(could not|Unable to) find (a )?valid slice configuration"
    )

    def culprit(self, case: Case) -> int | None:
        return None

    def explain(self, case: Case) -> Diagnosis:
        title = "its scratch buffers do not fit in a core's L1"
        pool = case.failure.pool(Buffer.L1)
        base = pool.base if pool else 0
        if (end := case.number(r"grow to (\d+) B")) and (limit := case.number(r"max L1 size of (\d+) B")):
            figures = f"needs {size(end - base)} of scratch per core; an empty core has {size(limit - base)}"
        elif (entry := case.number(r"size \((\d+) B\)")) and (limit := case.number(r"capacity \((\d+) B\)")):
            figures = f"needs {size(entry)} per core for a single row; an empty core has {size(limit)}"
        elif available := case.number(r"Available L1: (\d+) bytes"):
            figures = f"even its thinnest slice needs more than the {size(available)} that a core has free"
            return Diagnosis(title, figures, self.notes(case))
        else:
            figures = "it needs more scratch per core than a core has" + (f" ({size(pool.capacity)})" if pool else "")
        return Diagnosis(title, figures, ("this depends on the op's shapes and configuration, not on other ops",))


class ConcatOverflow(BufferOverflow):
    """Concatenating tensors that are not whole tiles goes row by row, so a long last dimension is fatal."""

    ops = frozenset({"ttnn.concat"})

    def propose(self, case: Case) -> Iterator[Proposal]:
        shape = case.results[0].shape
        if len(shape) > 1 and isinstance(case.op.attributes.get("dim"), int):
            axis = min(range(len(shape) - 1), key=lambda axis: (shape[axis] == 1, shape[axis]))
            summary = f"swap its long last dimension with dimension {axis}, and back"
            yield Proposal("transposed", summary, partial(_concat_transposed, op=case.op, axis=axis))
        yield from super().propose(case)


def _concat_transposed(rewriter: Rewriter, op: Op, axis: int) -> None:
    through_dram(rewriter, op)
    op = rewriter.current(op)
    order = _swapped(tuple(range(len(op.results[0].tensor.shape))), axis)
    attributes = make_attributes({"permutation": f"array<i64: {', '.join(map(str, order))}>"})

    def transposed(value: Value) -> Value:
        return rewriter.new_value(interleaved_like(value.tensor, _swapped(value.tensor.shape, axis)))

    for position, operand in enumerate(op.operands):
        copy = transposed(operand)
        rewriter.before(op).append(Op(-1, "ttnn.permute", (operand,), (copy,), attributes, op.location))
        rewriter.set_operand(op, position, copy)
        rewriter.after(op).insert(0, rewriter.deallocation(copy, op.location))
    joined = transposed(op.results[0])
    rewriter.set_results(op, (joined,))
    rewriter.set_attributes(op, {"dim": f"{order[op.attributes['dim']]} : si32"})
    back = Op(-1, "ttnn.permute", (joined,), op.results, attributes, op.location)
    rewriter.after(op)[:0] = [back, rewriter.deallocation(joined, op.location)]


def _swapped(items: tuple[Item, ...], axis: int) -> tuple[Item, ...]:
    return (*items[:axis], items[-1], *items[axis + 1 : -1], items[axis])
