"""A tensor has more dimensions, or fewer, than an op can take."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from ...dialect.traits import traits_of
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.types import TensorType
from ...model.wording import listed
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..rewriter import Rewriter
from .dtype_unsupported import convert_around

Shape = tuple[int, ...]

_PREFERRED_RANK = 4


class RankLimit(Handler):
    kind = Kind.RANK_LIMIT
    pattern = r"Broadcast is supported up to rank \d|ShapeBase\[\] index out of range"

    def explain(self, case: Case) -> Diagnosis:
        shapes = listed(f"{type} (rank {len(type.shape)})" for type in case.operands.values())
        limit = case.number(r"up to rank (\d+)")
        rule = f"TT-NN broadcasts within the last {limit} dimensions only" if limit else "TT-NN expects another rank"
        return Diagnosis("it does not take tensors of this rank", f"{rule}, and it is given {shapes}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        if not case.results:
            return
        rank = len(case.results[0].shape)
        traits = traits_of(case.op.name)
        attribute = traits.axis_attribute
        if traits.broadcasts:
            groups = _alike_axes([_with_rank(type.shape, rank) for type in case.operands.values()])
            summary = f"reshape to {max(len(groups), _PREFERRED_RANK)} dimensions before it, and back after"
            yield Proposal("merge", summary, partial(convert_around, case=case, convert=_merging(groups, rank)))
        elif attribute and rank and isinstance(axis := case.op.attributes.get(attribute), int):
            summary = f"reshape to {_PREFERRED_RANK} dimensions before it, and back after"
            yield Proposal("merge", summary, partial(_merge_around, case=case, attribute=attribute, axis=axis % rank))


def _with_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _alike_axes(shapes: Sequence[Shape]) -> list[list[int]]:
    """Runs of axes along which the same operands are broadcast. The two axes of the tiles are left apart."""
    rank = len(shapes[0])
    leading = [axis for axis in range(rank - 2) if any(shape[axis] != 1 for shape in shapes)]
    runs = groupby(leading, key=lambda axis: [shape[axis] == 1 for shape in shapes])
    return [list(axes) for _, axes in runs] + [[axis] for axis in range(max(rank - 2, 0), rank)]


def _merging(groups: Sequence[Sequence[int]], rank: int) -> Callable[[TensorType], TensorType]:
    def merged(type: TensorType) -> TensorType:
        shape = _with_rank(type.shape, rank)
        sizes = tuple(math.prod(shape[axis] for axis in axes) for axes in groups)
        return interleaved_like(type, _with_rank(sizes, _PREFERRED_RANK))

    return merged


def _merge_around(rewriter: Rewriter, case: Case, attribute: str, axis: int) -> None:
    rank = len(case.results[0].shape)
    groups = [axes for axes in (range(axis), range(axis, axis + 1), range(axis + 1, rank)) if axes]
    convert_around(rewriter, case, _merging(groups, rank))
    _, colon, type = case.op.attributes.texts[attribute].partition(" :")
    rewriter.set_attributes(case.op, {attribute: f"{_PREFERRED_RANK - 1 - (axis < rank - 1)}{colon}{type}"})
