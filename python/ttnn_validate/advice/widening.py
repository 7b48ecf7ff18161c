"""One wider format for all the weights of matmuls, where a fix widens some of them."""

from __future__ import annotations

from collections.abc import Sequence

from ..handlers import Rewriter
from ..handlers.remedies.widening import WIDER_FORMATS, widenings
from ..model.edits import Edit, Rewrite
from ..model.schedule import Schedule
from ..model.types import DType, TensorType
from ..model.wording import counted
from .spelling import NO_FORMAT, WEIGHT_FORMAT, Request
from .weights import Weight, find_weights

_OWN_FORMATS = (
    "a weight's own ttcore.weight_dtype comes before this option, so change that too "
    "(tt-xla sets it in apply_weight_dtype_overrides)"
)


def widened_format(schedule: Schedule, edits: Sequence[Edit]) -> DType | None:
    """The format that the edits give to a weight in a narrower block float, if they do that."""
    types = {value.id: value.type for edit in edits if isinstance(edit, Rewrite) for value in edit.op.results}
    for weight in _narrow_weights(schedule):
        old = schedule.value(weight.slot)
        new = types.get(old.id)
        if isinstance(new, TensorType) and new.dtype.bits > old.tensor.dtype.bits and new.dtype in WIDER_FORMATS:
            return new.dtype
    return None


def widen_everywhere(rewriter: Rewriter, schedule: Schedule, wider: DType) -> None:
    makers = [schedule.producer(slot) for weight in _narrow_weights(schedule) for slot in weight.lineage]
    for change in widenings(schedule, list({step.op.id: step for step in makers}.values()), wider):
        change(rewriter)


def widening_request(schedule: Schedule, wider: DType) -> Request:
    weights = [each for each in _narrow_weights(schedule) if schedule.tensor(each.slot).dtype.bits < wider.bits]
    remarks = (_OWN_FORMATS,) if any(weight.has_own_format for weight in weights) else ()
    value = str(wider) if wider.is_block_float else NO_FORMAT
    summary = f"compile with the weights of all matmuls as {wider}, which widens {counted(len(weights), 'weight')}"
    return Request(summary, {WEIGHT_FORMAT: value}, remarks)


def _narrow_weights(schedule: Schedule) -> list[Weight]:
    return [weight for weight in find_weights(schedule) if schedule.tensor(weight.slot).dtype.is_block_float]
