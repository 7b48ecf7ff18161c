"""A tensor has more dimensions, or fewer, than an op can take."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from ...device import messages
from ...device.messages import Complaint
from ...dialect.traits import axis_of, traits_of
from ...ir.type_builder import interleaved_like
from ...model.failure import Kind
from ...model.types import TensorType
from ...model.wording import listed
from ..base import Diagnosis, Handler, Proposal
from ..case import Case
from ..meaning.reshapes import Shape, with_rank
from ..remedies.combining import convert_around
from ..rewriter import Rewriter
from ..rewrites.proposals import rewrite_proposals

_PREFERRED_RANK = 4
_TILE_AXES = 2


class RankLimit(Handler):
    """Proposes to merge the axes that the op treats alike."""

    kind = Kind.RANK_LIMIT
    pattern = Complaint.RANK.pattern

    def explain(self, case: Case) -> Diagnosis:
        shapes = listed(f"{type} (rank {len(type.shape)})" for type in case.operands.values())
        rule = "TT-NN expects another rank"
        if limit := messages.broadcast_limit(case.message):
            rule = f"TT-NN broadcasts within the last {limit.rank} dimensions only"
        return Diagnosis("it does not take tensors of this rank", f"{rule}, and it is given {shapes}")

    def propose(self, case: Case) -> Iterator[Proposal]:
        if not case.results:
            return
        yield from rewrite_proposals(case)
        rank = len(case.results[0].shape)
        traits = traits_of(case.op.name)
        axis = axis_of(case.op, rank)
        if traits.broadcasts:
            groups = _alike_axes([with_rank(type.shape, rank) for type in case.operands.values()])
            summary = f"reshape to {max(len(groups), _PREFERRED_RANK)} dimensions before it, and back after"
            yield Proposal("merge", summary, partial(_merge_axes, case=case, groups=groups))
        elif traits.axis_attribute and axis is not None:
            summary = f"reshape to {_PREFERRED_RANK} dimensions before it, and back after"
            edit = partial(_merge_around, case=case, attribute=traits.axis_attribute, axis=axis)
            yield Proposal("merge", summary, edit)


def _alike_axes(shapes: Sequence[Shape]) -> list[list[int]]:
    """Runs of axes along which the same operands are broadcast. The two axes of the tiles are left apart."""
    all_axes = range(len(shapes[0]))
    leading = [axis for axis in all_axes[:-_TILE_AXES] if any(shape[axis] != 1 for shape in shapes)]
    runs = groupby(leading, key=lambda axis: [shape[axis] == 1 for shape in shapes])
    groups = [list(axes) for _, axes in runs]
    groups += [[axis] for axis in all_axes[-_TILE_AXES:]]
    return groups


def _merge_axes(rewriter: Rewriter, case: Case, groups: Sequence[Sequence[int]]) -> None:
    """Runs the op on tensors that have one axis for each group of axes."""
    rank = len(case.results[0].shape)

    def merged(type: TensorType) -> TensorType:
        shape = with_rank(type.shape, rank)
        sizes = tuple(math.prod(shape[axis] for axis in axes) for axes in groups)
        return interleaved_like(type, with_rank(sizes, _PREFERRED_RANK))

    convert_around(rewriter, case, merged)


def _merge_around(rewriter: Rewriter, case: Case, attribute: str, axis: int) -> None:
    """Merges the axes before the op's own, and those after it."""
    rank = len(case.results[0].shape)
    before = range(axis)
    after = range(axis + 1, rank)
    _merge_axes(rewriter, case, groups=[axes for axes in (before, [axis], after) if axes])
    last_axis = _PREFERRED_RANK - 1
    new_axis = last_axis - 1 if after else last_axis
    _, colon, integer_type = case.op.attributes.texts[attribute].partition(" :")
    rewriter.set_attributes(case.op, {attribute: f"{new_axis}{colon}{integer_type}"})
