"""Ops that split a tensor over a mesh or join its parts, in a module that was compiled for one chip.

tt-mlir types their results for the mesh that the sharding was meant for. On one chip, TT-NN hands a tensor on whole.
"""

from __future__ import annotations

import math

from ..model.schedule import DEALLOCATE, RETURN, Schedule, Step
from .mesh import grid_sizes

_SPLIT_OR_JOIN = ("ttnn.distribute_tensor", "ttnn.aggregate_tensor")


def is_returned_whole(schedule: Schedule, step: Step, shape: tuple[int, ...]) -> bool:
    """Whether the step is such an op, its result has its operand's `shape`, and no op computes with that result.

    The caller then gets every element, which is all that a part for each chip would have given it.
    """
    if step.op.name not in _SPLIT_OR_JOIN or len(step.operands) != 2:
        return False
    tensor, device = step.operands
    mesh = grid_sizes(schedule.producer(device).op.attributes.get("mesh_shape"))
    if not mesh or math.prod(mesh) > 1 or shape != schedule.tensor(tensor).shape:
        return False
    users = [schedule.steps[user].op.name for user in schedule.users[step.results[0]]]
    return all(name in (RETURN, DEALLOCATE) for name in users)
