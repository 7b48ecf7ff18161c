"""Replays the calls whose records hold, and makes and records the others."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ....device.calls import Array, walk
from ....device.live.capture import Node
from ....device.live.evaluate import NotTaken
from ....device.live.events import Event
from ....device.live.inspect import l1_blocks
from ....device.live.programs import programs_used
from ....device.live.session import Session
from ....device.plan import Plan
from ....model.schedule import Step
from ....model.types import Buffer, TensorType
from ..calling import Caller
from ..values import Values
from .library import Library
from .observing import Address, Observation, measured_programs, record_of
from .program_cache import ProgramCache
from .record import Record
from .replaying import ReplayFailed, events_of, replay


@dataclass
class Recollection:
    """What lasts for as long as TT-NN's program cache does: through all the loops of a run."""

    library: Library
    programs: ProgramCache
    calls: dict[Plan, str | None] = field(default_factory=dict)
    """Each plan in lasting words. The attempts at one request share them."""
    kept: list[Any] = field(default_factory=list)
    """The blocks of the imagined programs."""
    replayed: int = 0
    stops_at_a_doubt: bool = False


@dataclass(frozen=True, slots=True)
class _Lookup:
    """What is known of a step just before it runs."""

    step: int
    key: str
    can_be_recorded: bool
    addresses: tuple[Address | None, ...]
    holders: tuple[int, ...]
    record: Record | None


class RememberingCaller(Caller):
    """For a mock device. Its run counts only if the recollection's programs have no doubts afterwards."""

    def __init__(self, session: Session, values: Values, recollection: Recollection, *, measuring: bool) -> None:
        super().__init__(session, capturing=True, traced=True)
        self._values = values
        self._recollection = recollection
        self._measuring = measuring
        self._always_real: set[tuple[str, tuple[int, ...]]] = set()

        # These are about the step that is running.
        self._foreseen: _Lookup | None = None
        self._replayed_events: list[Event] = []
        self._recorded: tuple[str, Record] | None = None

    @property
    def has_given_up(self) -> bool:
        return self._recollection.stops_at_a_doubt and self._recollection.programs.is_in_doubt

    def will_replay(self, step: Step, plan: Plan) -> bool:
        self._recorded = None
        if step.stale or plan.expression is None or plan.makes_a_blank:
            return False
        self._foreseen = self._look_up(step, plan, [self._values.handles[slot] for slot in step.operands])
        self._replayed_events = []
        return self._foreseen.record is not None

    def replayed_events(self) -> list[Event]:
        return self._replayed_events

    def note_measured(self, events: Sequence[Event]) -> None:
        if self._recorded:
            key, record = self._recorded
            self._recollection.library.add(key, replace(record, programs=measured_programs(events)))

    def call(self, step: Step, plan: Plan, operands: list[Any], nodes: list[Node]) -> list[Any]:
        # A blank tensor takes no program, and costs less than looking it up.
        if plan.makes_a_blank:
            return super().call(step, plan, operands, nodes)
        lookup = self._foreseen
        self._foreseen = None
        if lookup is None or lookup.step != step.index:
            lookup = self._look_up(step, plan, operands)
        if lookup.record:
            return self._replay(plan, operands, lookup.key, lookup.record)
        if (lookup.key, lookup.holders) in self._always_real:
            return super().call(step, plan, operands, nodes)
        # A report names the device op of a failure only if its plan has not succeeded before.
        return self._call_and_record(step, plan, operands, [] if plan in self.transfers else nodes, lookup)

    def _look_up(self, step: Step, plan: Plan, operands: list[Any]) -> _Lookup:
        storages = [self._values.storages.get(slot) for slot in step.operands]
        addresses = tuple([(storage.buffer, storage.address) if storage else None for storage in storages])
        holders = tuple([len(storage.slots) if storage else 0 for storage in storages])
        descriptions = tuple([self._session.blanks.describe(operand) for operand in operands])
        calls = self._recollection.calls
        if plan not in calls:
            calls[plan] = _lasting_text(step, plan)
        call = calls[plan]
        # With a key of its own, the programs that such a call builds are taken for no other's.
        key = secrets.token_hex() if call is None else self._key(call, descriptions, addresses)
        can_be_recorded = call is not None and None not in descriptions
        may_have_a_record = can_be_recorded and (key, holders) not in self._always_real
        record = self._record_that_holds(key, holders) if may_have_a_record else None
        return _Lookup(step.index, key, can_be_recorded, addresses, holders, record)

    def _key(self, call: str, descriptions: tuple[str | None, ...], addresses: tuple[Address | None, ...]) -> str:
        """Covers all that a call can depend on, but the program cache and the room in DRAM and L1_SMALL."""
        same_buffers = tuple([addresses.index(address) for address in addresses])
        in_l1 = tuple([address[1] if address and address[0] is Buffer.L1 else None for address in addresses])
        return self._recollection.library.key(
            (call, descriptions, same_buffers, in_l1, l1_blocks(self._session.device))
        )

    def _record_that_holds(self, key: str, holders: tuple[int, ...]) -> Record | None:
        for record in self._recollection.library.find(key):
            if record.holders not in (None, holders) or (self._measuring and record.programs is None):
                continue
            if self._recollection.programs.would_repeat(key, record.families):
                return record
        return None

    def _replay(self, plan: Plan, operands: list[Any], key: str, record: Record) -> list[Any]:
        recollection = self._recollection
        recollection.programs.imagine(record.families)
        try:
            made = replay(record, operands, self._session.blanks)
        except ReplayFailed:
            recollection.programs.doubt(key)
            raise NotTaken("its record does not hold") from None
        recollection.kept += made.kept
        recollection.replayed += 1
        self.transfers.setdefault(plan, record.transfer)
        if self._measuring:
            self._replayed_events = events_of(record, made.addresses)
        return made.results

    def _call_and_record(
        self, step: Step, plan: Plan, operands: list[Any], nodes: list[Node], lookup: _Lookup
    ) -> list[Any]:
        recollection = self._recollection
        try:
            results = self._call_ttnn(plan, operands, nodes)
        except BaseException:
            # What it left in the cache must not pass for what its success would have.
            recollection.programs.note_real(f"failed {lookup.key}", programs_used(nodes))
            raise
        programs = programs_used(nodes)
        families = recollection.programs.note_real(lookup.key, programs)
        if recollection.calls[plan] is None:
            return results
        record = None
        if lookup.can_be_recorded and all(program.was_cached is not None for program in programs):
            seen = Observation(
                step=step,
                operands=operands,
                addresses=lookup.addresses,
                holders=lookup.holders,
                results=results,
                nodes=nodes,
                families=families,
            )
            record = record_of(seen, self._session.blanks)
        if record is None:
            self._always_real.add((lookup.key, lookup.holders))
        elif self._measuring:
            self._recorded = (lookup.key, record)
        else:
            recollection.library.add(lookup.key, record)
        return results


def _lasting_text(step: Step, plan: Plan) -> str | None:
    """The call, in words that mean the same in any process. None if it depends on more than its operands' types."""
    if plan.dry_run or any(isinstance(part, Array) for part in walk(plan.expression)):
        return None
    for value in step.op.operands:
        # An op may read sizes or indices from such a tensor.
        if isinstance(value.type, TensorType) and value.type.on_host and not value.type.dtype.is_float:
            return None
    shapes = [value.type.shape for value in step.op.results if isinstance(value.type, TensorType)]
    return repr((plan.expression, shapes))
