"""An op wants tiles where it is given rows, or rows where it is given tiles."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.types import DType, TensorType
from ...model.wording import listed
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..rewriter import Rewriter
from .dtype_unsupported import convert_around


class UnsupportedLayout(Handler):
    kind = Kind.LAYOUT_UNSUPPORTED
    pattern = (
        r"(?i)must be tili[sz]ed|not support ROW_MAJOR|front padding|Layout::(TILE|ROW_MAJOR)|layout must be (tile|row)"
        r"|\b(tiled?|row[_ -]major)[_ ](layout|format)|(must|should) be( in)? (tiled|row[_ -]major)\b"
        r"|(requires?|only supports?|expects?) (a )?(tiled?|row[_ -]major) (input|tensor)"
    )

    def explain(self, case: Case) -> Diagnosis:
        layouts = listed(_paging(type.tiled) for type in case.operands.values())
        subject = "its operand is" if len(case.operands) == 1 else "its operands are"
        return Diagnosis("it does not take this layout", f"{subject} {layouts}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        on_device = {position: type for position, type in case.operands.items() if not type.on_host}
        for tiled in (True, False):
            if any(type.tiled != tiled for type in on_device.values()):
                summary = f"make its operands {_paging(tiled)} before it, and convert its result back after"
                edit = partial(convert_around, case=case, convert=partial(_paged, tiled=tiled))
                yield Proposal(_paging(tiled), summary, edit)
        for position, type in on_device.items():
            summary = f"make operand {position} {_paging(not type.tiled)} before it"
            yield Proposal(f"operand {position}", summary, partial(_flip, case=case, position=position))


def _paging(tiled: bool) -> str:
    return "tiled" if tiled else "row-major"


def _paged(type: TensorType, tiled: bool) -> TensorType | None:
    if type.on_host or type.tiled == tiled:
        return None
    return interleaved_like(type, dtype=DType.BF16 if type.dtype.is_block_float else None, tiled=tiled)


def _flip(rewriter: Rewriter, case: Case, position: int) -> None:
    type = case.operands[position]
    rewriter.convert_operands(case.op, {position: _paged(type, not type.tiled) or type})
