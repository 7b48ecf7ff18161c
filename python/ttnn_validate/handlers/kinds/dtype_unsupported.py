"""An op refuses the data type of a tensor."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...device.messages import Complaint
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.types import Buffer, DType, TensorType
from ...model.wording import listed
from ..base import Diagnosis, Handler, Proposal
from ..case import Case, all_tensors
from ..meaning.ranges import SIGNIFICANT_BITS
from ..remedies.combining import convert_around
from ..rewriter import Rewriter

_TARGETS_FOR_ONE_OPERAND = (DType.F32, DType.U32, DType.BF16)


class UnsupportedDataType(Handler):
    """Proposes casts around the op, those that lose nothing first."""

    kind = Kind.DTYPE_UNSUPPORTED
    pattern = Complaint.DATA_TYPE.pattern

    def explain(self, case: Case) -> Diagnosis:
        operands = listed(str(type.dtype) for type in case.operands.values())
        results = listed(str(type.dtype) for type in case.results.values())
        return Diagnosis("it does not take these data types", f"it is given {operands}, and asked for {results}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        yield from _casts_by_type(case)
        # The type that is wrong for one operand, such as the indices, may be right for another.
        if len(all_tensors(case)) > 2:
            yield from _casts_by_operand(case)


def _casts_by_type(case: Case) -> Iterator[Proposal]:
    present = list(dict.fromkeys(type.dtype for type in all_tensors(case)))
    floats = [dtype for dtype in present if dtype.is_float]
    block_floats = [dtype for dtype in floats if dtype.is_block_float]
    integers = [dtype for dtype in present if not dtype.is_float]
    widest_float = max(floats, key=_precision, default=DType.F32)
    casts = [
        (floats, widest_float),
        (integers, DType.I32),
        (integers, DType.U32),
        (present, DType.F32),
        (block_floats, DType.BF16),
        (floats, DType.BF16),
        (present, DType.BF16),
    ]
    proposed = set()
    for sources, target in casts:
        changed = tuple(dtype for dtype in sources if dtype is not target)
        if not changed or (changed, target) in proposed:
            continue
        proposed.add((changed, target))
        yield Proposal(
            strategy=f"{changed} to {target}",
            summary=f"cast {listed(map(str, changed))} to {target} before it, and back after",
            edit=partial(_cast, case=case, changed=changed, target=target),
            lowers_precision=any(_rounds(dtype, target) for dtype in changed),
        )


def _casts_by_operand(case: Case) -> Iterator[Proposal]:
    for position, type in case.operands.items():
        for target in _TARGETS_FOR_ONE_OPERAND:
            if target is type.dtype:
                continue
            yield Proposal(
                strategy=f"{position} to {target}",
                summary=f"cast operand {position} to {target} before it",
                edit=partial(_cast_one, case=case, position=position, target=target),
                lowers_precision=_rounds(type.dtype, target),
            )


def _cast(rewriter: Rewriter, case: Case, changed: tuple[DType, ...], target: DType) -> None:
    def cast(type: TensorType) -> TensorType | None:
        if type.dtype not in changed:
            return None
        buffer = Buffer.HOST if type.on_host else Buffer.DRAM
        return interleaved_like(type, dtype=target, buffer=buffer)

    convert_around(rewriter, case, cast)


def _cast_one(rewriter: Rewriter, case: Case, position: int, target: DType) -> None:
    """Casts one operand. If that is the first, a first result of its type goes with it."""
    source = case.operands[position]
    rewriter.convert_operands(case.op, {position: interleaved_like(source, dtype=target)})
    result = case.results.get(0)
    if position == 0 and result and result.dtype is source.dtype:
        rewriter.convert_results(case.op, {0: interleaved_like(result, dtype=target)})


def _rounds(source: DType, target: DType) -> bool:
    """Whether the cast lowers precision. The rewriter lets a cast of whole numbers through only if it is exact."""
    return source.is_float and target.is_float and _precision(source) > _precision(target)


def _precision(dtype: DType) -> int:
    """The significant bits of a float."""
    if dtype.is_block_float:
        # The exponent is shared, so all but the sign is mantissa.
        return dtype.bits - 1
    return SIGNIFICANT_BITS.get(dtype, dtype.bits)
