"""An op wants tiles where it is given rows, or rows where it is given tiles."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...device.messages import Complaint, Topic
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.types import DType, TensorType
from ...model.wording import listed, paging
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..remedies.combining import convert_around
from ..remedies.phrases import given
from ..rewriter import Rewriter


class UnsupportedLayout(Handler):
    """Proposes the other layout: for all the op's tensors, and then for one operand at a time."""

    kind = Kind.LAYOUT_UNSUPPORTED
    pattern = Complaint.LAYOUT.pattern

    def explain(self, case: Case) -> Diagnosis:
        layouts = listed(paging(type.tiled) for type in case.operands.values())
        subject = "its operand is" if len(case.operands) == 1 else "its operands are"
        return Diagnosis("it does not take this layout", f"{subject} {layouts}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        on_device = {position: type for position, type in case.operands.items() if not type.on_host}
        for tiled in (True, False):
            if any(type.tiled != tiled for type in on_device.values()):
                yield all_paged(case, tiled)
        for position, type in on_device.items():
            summary = f"make operand {position} {paging(not type.tiled)} before it"
            yield Proposal(f"operand {position}", summary, partial(_flip, case=case, position=position))


class WantsOtherLayout(UnsupportedLayout):
    """For any other message that speaks of a layout."""

    pattern = Topic.LAYOUT.pattern


class WantsOtherMemory(Handler):
    """For an op that names the memory in which a tensor must be. The search of other storage finds which tensor."""

    kind = Kind.LAYOUT_UNSUPPORTED
    pattern = Topic.MEMORY.pattern

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("it does not take a tensor in this memory", given(case))


def all_paged(case: Case, tiled: bool) -> Proposal:
    """The proposal to run the op with all its device tensors tiled, or all row-major."""

    def convert(type: TensorType) -> TensorType | None:
        if type.on_host or type.tiled == tiled:
            return None
        return _with_other_paging(type)

    summary = f"make its operands {paging(tiled)} before it, and convert its result back after"
    return Proposal(paging(tiled), summary, partial(convert_around, case=case, convert=convert))


def _with_other_paging(type: TensorType) -> TensorType:
    # Block floats exist only in tiles.
    dtype = DType.BF16 if type.dtype.is_block_float else type.dtype
    return interleaved_like(type, dtype=dtype, tiled=not type.tiled)


def _flip(rewriter: Rewriter, case: Case, position: int) -> None:
    rewriter.convert_operands(case.op, {position: _with_other_paging(case.operands[position])})
