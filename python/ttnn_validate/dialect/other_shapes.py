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
from .signatures import unknown_counts
from .traits import traits_of
from .vocabulary import Family

Shape = tuple[int, ...]

_KEEP_ANY_SHAPE = (Family.UNARY, Family.UNARY_WITH_SCALARS, Family.CONVERSION)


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
        if _is_harmless_from_here(schedule, step, shapes):
            continue
        made = _result_shape(schedule, step, shapes)
        if made is None:
            return True
        (result,) = step.results
        if made != schedule.tensor(result).shape:
            shapes[result] = made
            waiting.update(schedule.users[result])
    return False


def _is_harmless_from_here(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> bool:
    """Whether the op frees the tensor, or gives the declared result whatever its shape."""
    traits = traits_of(step.op.name)
    if step.op.name == DEALLOCATE or traits.family is Family.RESHAPE:
        return True
    return traits.told_its_geometry and _has_the_same_rows(schedule, step, shapes)


def _result_shape(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> Shape | None:
    """The shape that the result really has. None unless the op is sure to compute the same elements."""
    if len(step.results) != 1 or not isinstance(schedule.types[step.results[0]], TensorType):
        return None
    traits = traits_of(step.op.name)
    if traits.family in _KEEP_ANY_SHAPE:
        return shapes.get(step.operands[0])
    if traits.broadcasts:
        return _broadcast_shape(schedule, step, shapes)
    if _works_row_by_row(schedule, step) and _has_the_same_rows(schedule, step, shapes):
        rows = shapes[step.operands[0]][:-1]
        width = schedule.tensor(step.results[0]).shape[-1:]
        return rows + width
    return None


def _broadcast_shape(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> Shape | None:
    declared = schedule.tensor(step.results[0])
    real = [shapes.get(slot, schedule.tensor(slot).shape) for slot in step.operands]
    columns = zip_longest(*(reversed(shape) for shape in real), fillvalue=1)
    made = tuple(reversed([max(sizes) for sizes in columns]))
    if math.prod(made) != declared.volume:
        return None
    for slot, shape in zip(step.operands, real, strict=True):
        volume = math.prod(shape)
        if volume in (1, declared.volume):
            continue
        is_one_row = shape[-1:] == (volume,)
        has_the_same_width = shape[-1:] == made[-1:] == declared.shape[-1:]
        if slot in shapes or not (is_one_row and has_the_same_width):
            return None
    return made


def _works_row_by_row(schedule: Schedule, step: Step) -> bool:
    op = step.op
    if op.name in ("ttnn.linear", "ttnn.matmul"):
        biases = (schedule.tensor(slot).shape for slot in step.operands[2:])
        bias_is_one_row = all(math.prod(shape[:-1]) == 1 for shape in biases)
        one_matrix = len(schedule.tensor(step.operands[1]).shape) == 2
        return one_matrix and bias_is_one_row and not op.attributes.get("transpose_a")
    if op.name == "ttnn.softmax":
        return op.attributes.get("dimension") == -1
    return traits_of(op.name).normalizes_rows


def _has_the_same_rows(schedule: Schedule, step: Step, shapes: dict[int, Shape]) -> bool:
    """Whether only the first operand has another shape, and its last dimension is as declared."""
    first, *others = step.operands
    if first not in shapes or any(slot in shapes for slot in others):
        return False
    return shapes[first][-1:] == schedule.tensor(first).shape[-1:]
