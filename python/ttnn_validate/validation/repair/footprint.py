"""What a fix changes and what it counts on, which tells the fixes that can be tried together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ...handlers import Case
from ...handlers.meaning.index import ProgramIndex
from ...handlers.remedies.l1 import L1Handler
from ...model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ...model.failure import Kind
from ...model.program import Op, Value
from ...model.schedule import DEALLOCATE
from ...model.types import Buffer, TensorType
from ..problems import Problem
from .candidates import Candidate
from .judging import site_of

Owner = TypeVar("Owner", bound=Hashable)

_FULL_MEMORIES = frozenset({Kind.CB_CLASH, Kind.DRAM_OOM, Kind.L1_FRAGMENTATION, Kind.L1_OOM, Kind.L1_SMALL_OOM})


class Memory(NamedTuple):
    """The memory that one value holds: how much, where, and until when."""

    value_id: int


@dataclass(frozen=True, slots=True)
class Footprint:
    """Its parts are the sites of ops, and the `Memory` of values."""

    changes: frozenset[Hashable]
    relies_on: frozenset[Hashable]
    """Ops that are only handed something else, and tensors that were in the way. Several fixes may share these."""


class Claims(Generic[Owner]):
    """The footprints of some fixes, by their parts."""

    def __init__(self) -> None:
        self._changing: dict[Hashable, set[Owner]] = defaultdict(set)
        self._relying: dict[Hashable, set[Owner]] = defaultdict(set)

    def add(self, owner: Owner, footprint: Footprint) -> None:
        for part in footprint.changes:
            self._changing[part].add(owner)
        for part in footprint.relies_on:
            self._relying[part].add(owner)

    def changing(self, part: Hashable) -> set[Owner]:
        return self._changing.get(part, set())

    def touching(self, part: Hashable) -> set[Owner]:
        return self.changing(part) | self._relying.get(part, set())

    def in_conflict_with(self, footprint: Footprint) -> set[Owner]:
        """Those whose fix may spoil one with this footprint, be spoiled by it, or make it needless."""
        owners: set[Owner] = set()
        for part in footprint.changes:
            owners |= self.touching(part)
        for part in footprint.relies_on:
            owners |= self.changing(part)
        return owners


def footprint_of(candidate: Candidate) -> Footprint:
    index = candidate.state.index
    case = candidate.problem.case
    changes: set[Hashable] = {site_of(case.step)}
    relies_on: set[Hashable] = {
        Memory(case.schedule.value(slot).id) for slot in slots_in_the_way(candidate.problem, case)
    }
    for edit in candidate.edits:
        changes.update(_changed_ops(index, edit))
        if isinstance(edit, Rewrite):
            relies_on.add(edit.op.id)
        for value in _moved_values(index, edit):
            changes.add(Memory(value.id))
            relies_on.update(user.id for user in index.users(value))
    return Footprint(frozenset(changes), frozenset(relies_on))


def lacks_room(problem: Problem) -> bool:
    """Whether it depends on what else is in memory."""
    return problem.kind in _FULL_MEMORIES or isinstance(problem.handler, L1Handler)


def slots_in_the_way(problem: Problem, case: Case) -> list[int]:
    """The values that were live in the memory that the op lacked, if it lacked any."""
    if not lacks_room(problem) or problem.kind is Kind.L1_SMALL_OOM:
        return []
    pool = case.failure.pool(Buffer.DRAM if problem.kind is Kind.DRAM_OOM else Buffer.L1)
    return [slot for block in pool.blocks for slot in block.slots] if pool else []


def _changed_ops(index: ProgramIndex, edit: Edit) -> Iterator[int]:
    """The ids of those in which more changes than an operand."""
    match edit:
        case Rewrite():
            old = index.ops[edit.op.id]
            if (old.results, old.attributes) != (edit.op.results, edit.op.attributes):
                yield old.id
        case Remove():
            yield edit.op_id
        case Redefine():
            for op in index.ops:
                types = (value.type for value in op.operands + op.results)
                if any(isinstance(type, TensorType) and type.layout == edit.old.layout for type in types):
                    yield op.id


def _moved_values(index: ProgramIndex, edit: Edit) -> list[Value]:
    """The program's own values that get another type, or are freed at another time."""
    match edit:
        case Insert():
            return _freed_by(edit.op)
        case Remove():
            return _freed_by(index.ops[edit.op_id])
        case Rewrite():
            old = index.ops[edit.op.id]
            retyped = [value for value in edit.op.results if value.id >= 0 and value not in old.results]
            return retyped + _freed_by(old)
    return []


def _freed_by(op: Op) -> list[Value]:
    return [value for value in op.operands if value.id >= 0] if op.name == DEALLOCATE else []
