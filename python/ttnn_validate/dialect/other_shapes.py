"""Whether it matters that a tensor has its declared elements, in their order, in another shape.

tt-mlir's runtime does not compare shapes, so such a tensor does no harm until an op computes something else for it, or
it is returned. An op that is not known to be indifferent is taken to mind.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import zip_longest

from ..model.schedule import DEALLOCATE, Schedule, Step
from ..model.types import TensorType
from .families import BROADCASTING, CONVERSIONS, UNARY, UNARY_WITH_SCALARS, named
from .signatures import unknown_counts

Shape = tuple[int, ...]

_KEEP_ANY_SHAPE = UNARY | UNARY_WITH_SCALARS | CONVERSIONS
_TOLD_THEIR_GEOMETRY = named("avg_pool2d conv2d conv_transpose2d max_pool2d max_pool2d_with_indices")


def other_shape_matters(schedule: Schedule, slot: int, real_shapes: Mapping[int, Shape]) -> bool:
    """Follows the tensor in `slot` to where it gets a declared shape again.

    `real_shapes` has its shape, and that of any other live value whose shape is not as declared.
    """
    shapes = dict(real_shapes)
    waiting = set(schedule.users[slot])
    while waiting:
        step = schedule.steps[min(waiting)]
        waiting.remove(step.index)
        if unknown_counts(step.op):
            return True
        if _ends_it(schedule, step, shapes):
            continue
        made = _result_shape(schedule, step, shapes)
        if made is None:
            return True
        (result,) = step.results
        if made != schedule.tensor(result).shape:
            shapes[result] = made
            waiting.update(schedule.users[result])
    return False


def _ends_it(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> bool:
    if step.op.name in (DEALLOCATE, "ttnn.reshape"):
        return True
    return step.op.name in _TOLD_THEIR_GEOMETRY and _has_the_same_rows(schedule, step, shapes)


def _result_shape(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> Shape | None:
    """None unless the op is sure to compute the same elements."""
    if len(step.results) != 1 or not isinstance(schedule.types[step.results[0]], TensorType):
        return None
    if step.op.name in _KEEP_ANY_SHAPE:
        return shapes.get(step.operands[0])
    if step.op.name in BROADCASTING:
        return _broadcast_shape(schedule, step, shapes)
    if _works_row_by_row(schedule, step) and _has_the_same_rows(schedule, step, shapes):
        return shapes[step.operands[0]][:-1] + schedule.tensor(step.results[0]).shape[-1:]
    return None


def _broadcast_shape(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> Shape | None:
    declared = schedule.tensor(step.results[0])
    real = [shapes.get(slot, schedule.tensor(slot).shape) for slot in step.operands]
    columns = zip_longest(*(reversed(shape) for shape in real), fillvalue=1)
    made = tuple(reversed([max(sizes) for sizes in columns]))
    if math.prod(made) != declared.volume:
        return None
    for slot, shape in zip(step.operands, real, strict=True):
        is_whole_or_scalar = math.prod(shape) in (1, declared.volume)
        is_one_row = shape[-1:] == made[-1:] == declared.shape[-1:] == (math.prod(shape),) and slot not in shapes
        if not is_whole_or_scalar and not is_one_row:
            return None
    return made


def _works_row_by_row(schedule: Schedule, step: Step) -> bool:
    op = step.op
    if op.name in ("ttnn.linear", "ttnn.matmul"):
        others = (schedule.tensor(slot).shape for slot in step.operands[2:])
        bias_is_one_row = all(math.prod(shape[:-1]) == 1 for shape in others)
        one_matrix = len(schedule.tensor(step.operands[1]).shape) == 2
        return one_matrix and bias_is_one_row and not op.attributes.get("transpose_a")
    if op.name == "ttnn.softmax":
        return op.attributes.get("dimension") == -1
    return op.name in ("ttnn.layer_norm", "ttnn.rms_norm")


def _has_the_same_rows(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> bool:
    """Whether only the first operand has another shape, and its last dimension is as declared."""
    first, *others = step.operands
    if first not in shapes or any(slot in shapes for slot in others):
        return False
    return shapes[first][-1:] == schedule.tensor(first).shape[-1:]
