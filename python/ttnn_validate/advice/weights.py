"""Finds the tensors that the compilers' options for formats reach: the weights of matmuls, and key-value caches."""

from __future__ import annotations

from dataclasses import dataclass

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..model.schedule import ARGUMENT, DEALLOCATE, Schedule, Step
from ..model.types import TensorType

_CONSTANT_KINDS = ("parameter", "constant")
_OWN_FORMAT = "ttcore.weight_dtype"
_CACHE = "ttcore.kv_cache"
_WEIGHT = 1
"""Its position among a matmul's operands."""


@dataclass(frozen=True, slots=True)
class Weight:
    """A second operand of matmuls that stays the same from run to run."""

    slot: int
    readers: tuple[Step, ...]
    """The matmuls."""
    lineage: tuple[int, ...]
    """The slots that it is only converted or rearranged from, the earliest first, and then its own."""
    is_marked: bool
    """The compiler knows that it is constant. If not, it merely looks like a weight."""

    @property
    def has_own_format(self) -> bool:
        """An annotation on the weight comes before the option for all."""
        return any(_OWN_FORMAT in reader.op.attributes for reader in self.readers)


def find_weights(schedule: Schedule) -> list[Weight]:
    """In a graph that marks no argument as constant, any that only serves matmuls as a weight is taken for one."""
    readers: dict[int, list[Step]] = {}
    for step in schedule.steps:
        if traits_of(step.op.name).family is Family.MATMUL and len(step.operands) > _WEIGHT:
            readers.setdefault(step.operands[_WEIGHT], []).append(step)
    constants = _constant_slots(schedule)
    weights = []
    for slot, matmuls in readers.items():
        lineage = _lineage(schedule, slot)
        is_marked = slot in constants
        if is_marked or (not constants and _looks_like_a_weight(schedule, lineage)):
            weights.append(Weight(slot, tuple(matmuls), lineage, is_marked))
    return weights


def find_caches(schedule: Schedule) -> list[int]:
    """The slots of the arguments that tt-mlir has recognised as caches."""
    arguments = (step for step in schedule.steps if step.op.name == ARGUMENT)
    return [step.results[0] for step in arguments if _CACHE in step.op.attributes]


def readers_of(schedule: Schedule, slot: int) -> list[Step]:
    users = (schedule.steps[index] for index in schedule.users[slot])
    return [user for user in users if user.op.name != DEALLOCATE]


def _constant_slots(schedule: Schedule) -> set[int]:
    """Those that come from some argument, and from none that is not marked as constant."""
    constant: set[int] = set()
    varying: set[int] = set()
    for step in schedule.steps:
        if step.op.name == ARGUMENT:
            is_constant = step.op.attributes.get("ttcore.argument_type") in _CONSTANT_KINDS
            (constant if is_constant else varying).update(step.results)
        elif not varying.isdisjoint(step.operands):
            varying.update(step.results)
        elif not constant.isdisjoint(step.operands):
            constant.update(step.results)
    return constant


def _lineage(schedule: Schedule, slot: int) -> tuple[int, ...]:
    slots = [slot]
    while _only_converts(maker := schedule.producer(slots[0])):
        slots.insert(0, maker.operands[0])
    return tuple(slots)


def _only_converts(step: Step) -> bool:
    traits = traits_of(step.op.name)
    return traits.passes_dtype_on or traits.family is Family.CONVERSION


def _looks_like_a_weight(schedule: Schedule, lineage: tuple[int, ...]) -> bool:
    first = schedule.producer(lineage[0])
    type = schedule.types[lineage[0]]
    if first.op.name != ARGUMENT or not isinstance(type, TensorType) or len(type.shape) != 2:
        return False
    return all(len(readers_of(schedule, slot)) == 1 for slot in lineage)
