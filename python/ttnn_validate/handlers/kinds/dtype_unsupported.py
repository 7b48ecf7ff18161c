"""An op refuses the data type of a tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from types import MappingProxyType

from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.types import Buffer, DType, TensorType
from ...model.wording import listed
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..rewriter import Rewriter

_SIGNIFICANT_BITS = MappingProxyType({DType.F64: 53, DType.F32: 24, DType.F16: 11, DType.BF16: 8, DType.BOOL: 1})


class UnsupportedDataType(Handler):
    kind = Kind.DTYPE_UNSUPPORTED
    pattern = (
        r"(?i)must (be|have)( of)?( type)? (BFLOAT|FLOAT32|U?INT\d)|unsupported data|does not support integer input"
        r"|only (supports? )?bfloat16|dtype|data ?types?\b(?!::)|got:? DataType::"
    )

    def explain(self, case: Case) -> Diagnosis:
        operands = listed(str(type.dtype) for type in case.operands.values())
        results = listed(str(type.dtype) for type in case.results.values())
        return Diagnosis("it does not take these data types", f"it is given {operands}, and asked for {results}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        present = list(dict.fromkeys(type.dtype for type in (*case.operands.values(), *case.results.values())))
        floats, integers = [d for d in present if d.is_float], [d for d in present if not d.is_float]
        casts = [
            (floats, max(floats, key=_precision, default=DType.F32)),
            (integers, DType.I32),
            (integers, DType.U32),
            (present, DType.F32),
            ([dtype for dtype in floats if dtype.is_block_float], DType.BF16),
            (floats, DType.BF16),
            (present, DType.BF16),
        ]
        tried = set()
        for sources, target in casts:
            changed = tuple(dtype for dtype in sources if dtype is not target)
            if changed and (changed, target) not in tried:
                tried.add((changed, target))
                summary = f"cast {listed(map(str, changed))} to {target} before it, and back after"
                lossy = any(_rounds(dtype, target) for dtype in changed)
                edit = partial(_cast, case=case, changed=changed, target=target)
                yield Proposal(f"{changed} to {target}", summary, edit, lossy)
        # The type that is wrong for one operand, such as the indices, may be right for another.
        for position, type in case.operands.items() if len(case.operands) + len(case.results) > 2 else ():
            for target in (dtype for dtype in (DType.F32, DType.U32, DType.BF16) if dtype is not type.dtype):
                lossy = _rounds(type.dtype, target)
                edit = partial(_cast_one, case=case, position=position, target=target)
                yield Proposal(f"{position} to {target}", f"cast operand {position} to {target} before it", edit, lossy)


def convert_around(rewriter: Rewriter, case: Case, convert: Callable[[TensorType], TensorType | None]) -> None:
    """Convert each operand before the op and each result after it, leaving those for which `convert` gives None."""
    for apply, tensors in ((rewriter.convert_operands, case.operands), (rewriter.convert_results, case.results)):
        apply(case.op, {position: new for position, type in tensors.items() if (new := convert(type))})


def _cast(rewriter: Rewriter, case: Case, changed: tuple[DType, ...], target: DType) -> None:
    def cast(type: TensorType) -> TensorType | None:
        buffer = Buffer.HOST if type.on_host else Buffer.DRAM
        return interleaved_like(type, dtype=target, buffer=buffer) if type.dtype in changed else None

    convert_around(rewriter, case, cast)


def _cast_one(rewriter: Rewriter, case: Case, position: int, target: DType) -> None:
    """A first result of the first operand's type goes with it."""
    source, result = case.operands[position], case.results.get(0)
    rewriter.convert_operands(case.op, {position: interleaved_like(source, dtype=target)})
    if position == 0 and result and result.dtype is source.dtype:
        rewriter.convert_results(case.op, {0: interleaved_like(result, dtype=target)})


def _rounds(source: DType, target: DType) -> bool:
    """Whether the cast lowers precision. The rewriter lets a cast of whole numbers through only if it is exact."""
    return source.is_float and target.is_float and _precision(source) > _precision(target)


def _precision(dtype: DType) -> int:
    return _SIGNIFICANT_BITS.get(dtype, dtype.bits - 1 if dtype.is_block_float else dtype.bits)
