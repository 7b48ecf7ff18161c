"""Marks the tensors that exist only as a type, because they stand for the whole of what is spread over a mesh.

Older releases give such a tensor the type of the whole, until a `mesh_shard` retypes it as one chip's part.
No chip ever holds that much, so running the graph must not allocate it.
"""

from __future__ import annotations

from dataclasses import replace

from .attributes import Attributes
from .program import Op
from .schedule import ARGUMENT, DEALLOCATE, RETURN, Schedule, Step

NOMINAL = "ttnn_validate.nominal"
"""The attribute of a step whose result exists as its type alone."""


def mark_whole_tensors(schedule: Schedule) -> Schedule:
    """The schedule, with `NOMINAL` on each step that makes such a tensor."""
    if not any(_only_retypes(step.op) for step in schedule.steps):
        return schedule
    steps = [_marked(step) if _makes_whole_tensor(schedule, step) else step for step in schedule.steps]
    return replace(schedule, steps=tuple(steps))


def _only_retypes(op: Op) -> bool:
    """Whether it is a `mesh_shard` that changes a tensor's type, and moves nothing."""
    if op.name != "ttnn.mesh_shard" or op.attributes.get("shard_type") != "identity":
        return False
    return [value.type for value in op.operands[:1]] != [value.type for value in op.results]


def _retypes_in(op: Op, direction: str) -> bool:
    return _only_retypes(op) and op.attributes.get("shard_direction") == direction


def _makes_whole_tensor(schedule: Schedule, step: Step) -> bool:
    if len(step.results) != 1:
        return False
    users = (schedule.steps[user].op for user in schedule.users[step.results[0]])
    readers = [op for op in users if op.name not in (DEALLOCATE, RETURN)]
    if not all(_retypes_in(op, "full_to_shard") for op in readers):
        return False
    if step.op.name == ARGUMENT:
        return bool(readers)
    return _retypes_in(step.op, "shard_to_full")


def _marked(step: Step) -> Step:
    given = step.op.attributes
    attributes = Attributes(texts={**given.texts, NOMINAL: "unit"}, values={**given, NOMINAL: True})
    return replace(step, op=replace(step.op, attributes=attributes))
