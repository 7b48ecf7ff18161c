"""Older releases give a tensor that is spread over a mesh the type of the whole, until a `mesh_shard` retypes it.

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
    if not any(_retypes(step.op) for step in schedule.steps):
        return schedule
    return replace(
        schedule, steps=tuple(_marked(step) if _is_whole(schedule, step) else step for step in schedule.steps)
    )


def _retypes(op: Op, direction: str | None = None) -> bool:
    if op.name != "ttnn.mesh_shard" or op.attributes.get("shard_type") != "identity":
        return False
    same = [value.type for value in op.operands[:1]] == [value.type for value in op.results]
    return not same and direction in (None, op.attributes.get("shard_direction"))


def _is_whole(schedule: Schedule, step: Step) -> bool:
    if len(step.results) != 1:
        return False
    users = (schedule.steps[user].op for user in schedule.users[step.results[0]])
    uses = [op for op in users if op.name not in (DEALLOCATE, RETURN)]
    made_whole = (step.op.name == ARGUMENT and bool(uses)) or _retypes(step.op, "shard_to_full")
    return made_whole and all(_retypes(op, "full_to_shard") for op in uses)


def _marked(step: Step) -> Step:
    given = step.op.attributes
    attributes = Attributes({**given.texts, NOMINAL: "unit"}, {**given, NOMINAL: True})
    return replace(step, op=replace(step.op, attributes=attributes))
