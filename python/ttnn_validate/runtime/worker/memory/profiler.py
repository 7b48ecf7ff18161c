"""Measures the memory of every op, in the worker.

An op's events come from its record, from foresight, or from a capture, and go into the ledgers. That gives the state of
L1 after every change and during every program. The op's row reports the tightest of those states.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from ....device.live.capture import Node, failed_device_op, graph_capture
from ....device.live.events import Abort, Event, Launch, allocator_alignment, memory_capture, read_events
from ....device.live.inspect import POOLS, read_pool
from ....device.live.session import Session
from ....model.failure import Failure, Kind
from ....model.memory import Allocation
from ....model.schedule import ARGUMENT, DEALLOCATE, Step
from ....model.types import Buffer
from ....model.wording import described
from ...measurements import L1Figures, Level, Measurements, StepMemory
from ..executor import Executor, Observer
from ..values import Storage
from .foresight import Foresight
from .ledger import Ledger, region_of
from .pressure import L1Pressure, pressure_at_failure, refused_demand, tightest
from .prober import Prober


@dataclass(slots=True)
class _Reading:
    """What one op's capture shows."""

    states: list[L1Pressure]
    """L1 before the op, and after each change."""
    peaks: dict[Buffer, int]
    """The most that was allocated in each kind of memory."""
    programs: list[L1Pressure] = field(default_factory=list)
    """L1 while each program ran."""
    states_before_abort: int | None = None

    @property
    def own_states(self) -> list[L1Pressure]:
        """Those up to the op's failure, if it failed. What follows makes the stand-in for its result."""
        return self.states[: self.states_before_abort]


class MemoryProfiler(Observer):
    """Watches one run, and then gives its `measurements`. `fatal` are the ops that have killed a worker."""

    def __init__(self, session: Session, fatal: Sequence[Failure]) -> None:
        self.launches: list[list[Launch]] = []
        """For each step, the programs that it ran."""
        self._device = session.device
        self._alignment = allocator_alignment()
        self._prober = Prober(session, fatal)
        self._allocations: list[Allocation] = []
        self._ledgers = {buffer: Ledger(session.device, buffer, self._allocations) for buffer in POOLS}
        self._steps: list[StepMemory] = []
        self._figures: list[L1Figures] = []
        self._known_figures: dict[Hashable, int] = {}
        """For steps that leave L1 as it is, by that state of L1 and by their programs."""
        self._foresight = Foresight(session.blanks)
        self._has_crashed = bool(fatal)
        self._leaving_scope: list[Storage] = []
        self._l1 = self._read_l1()
        self._descriptions: dict[str, str] = {}

        # These are about the step that is running.
        self._capture = ExitStack()
        self._nodes: list[Node] = []
        self._operands: tuple[int, ...] = ()
        self._events: Callable[[Executor, Step], list[Event]] = self._captured_events

    def before(self, executor: Executor, step: Step) -> None:
        # Inside our capture, a dry run would really be dispatched.
        executor.caller.capturing = False
        self._settle_releases()
        self._operands = self._allocations_read_by(executor, step)
        self._nodes = []
        if not self._has_crashed and self._foresight.knows(executor, step):
            self._events = self._foresight.events
        elif executor.caller.will_replay(step, executor.plan(step.op)):
            self._events = self._replayed_events
        else:
            self._events = self._captured_events
            if not self._has_crashed:
                self._foresight.look_on(executor, step)
            self._prober.before(executor, step)
            capture = graph_capture if step.op.name in (ARGUMENT, DEALLOCATE) else memory_capture
            self._capture.enter_context(capture(self._nodes))

    def after(self, executor: Executor, step: Step) -> None:
        events = self._events(executor, step)
        self.launches.append([event for event in events if isinstance(event, Launch)])
        reading = self._read(events, step)
        failure = executor.failure_at(step)
        self._audit(step.index, is_due=failure is not None and not self._nodes)
        self._claim_results(executor, step)

        ran_to_its_end = failure is None or failure.kind is Kind.RESULT_MISMATCH
        # A mock gives some ops only a dry run, which does not show all their programs.
        showed_all_programs = ran_to_its_end and not (self._nodes and executor.plan(step.op).dry_run)
        scratch_is_known = showed_all_programs and all(launch.listed for launch in self.launches[-1])
        figures = self._index_of_figures(reading, failure=failure, scratch_is_known=scratch_is_known)
        dram = self._level(Buffer.DRAM, reading.peaks[Buffer.DRAM], failure)
        self._steps.append(StepMemory(dram, figures, self._operands))
        storages = executor.values.storages
        self._leaving_scope = [storages[slot] for slot in step.releases if slot in storages]

    def measurements(self) -> Measurements:
        self._settle_releases()
        regions = [ledger.region for ledger in self._ledgers.values()]
        regions.append(region_of(read_pool(self._device, Buffer.TRACE)))
        return Measurements(
            tuple(regions), steps=tuple(self._steps), figures=tuple(self._figures), allocations=tuple(self._allocations)
        )

    def _allocations_read_by(self, executor: Executor, step: Step) -> tuple[int, ...]:
        indexes = []
        for slot in step.operands:
            storage = executor.values.storages.get(slot)
            if not storage or storage.buffer not in self._ledgers:
                continue
            index = self._ledgers[storage.buffer].live.get(storage.address)
            if index is not None and index not in indexes:
                indexes.append(index)
        return tuple(indexes)

    def _claim_results(self, executor: Executor, step: Step) -> None:
        for slot in step.results:
            storage = executor.values.storages.get(slot)
            if storage and storage.buffer in self._ledgers:
                type = executor.schedule.tensor(slot)
                if type.text not in self._descriptions:
                    self._descriptions[type.text] = described(type)
                self._ledgers[storage.buffer].claim(storage.address, self._descriptions[type.text])

    def _settle_releases(self) -> None:
        """Accounts for the tensors that went out of scope after the last step, which no capture saw."""
        for storage in self._leaving_scope:
            if not storage.slots and storage.buffer in self._ledgers:
                self._ledgers[storage.buffer].remove(storage.address, len(self._steps) - 1, scoped=True)
                if storage.buffer is not Buffer.DRAM:
                    self._l1 = self._read_l1()
        self._leaving_scope = []

    def _audit(self, step: int, *, is_due: bool) -> None:
        for ledger in self._ledgers.values():
            if (is_due or ledger.needs_audit) and ledger.audit(step):
                self._known_figures.clear()
                self._l1 = self._read_l1()

    def _replayed_events(self, executor: Executor, step: Step) -> list[Event]:
        return executor.caller.replayed_events()

    def _captured_events(self, executor: Executor, step: Step) -> list[Event]:
        self._capture.close()
        events = read_events(self._nodes)
        self._prober.fill_in([event for event in events if isinstance(event, Launch)])
        self._foresight.learn(executor, step, events)
        executor.caller.note_measured(events)
        return events

    def _read(self, events: Sequence[Event], step: Step) -> _Reading:
        allocated = {buffer: ledger.allocated for buffer, ledger in self._ledgers.items()}
        reading = _Reading(states=[self._l1], peaks=allocated)
        for event in events:
            if isinstance(event, Launch):
                scratch = event.scratch(self._alignment)
                reading.programs.append(reading.states[-1].running(event.device_op, scratch))
            elif isinstance(event, Abort):
                if reading.states_before_abort is None:
                    reading.states_before_abort = len(reading.states)
            elif event.buffer in self._ledgers:
                ledger = self._ledgers[event.buffer]
                ledger.record(event, step.index)
                reading.peaks[event.buffer] = max(reading.peaks[event.buffer], ledger.allocated)
                if event.buffer is not Buffer.DRAM:
                    self._l1 = self._read_l1()
                    reading.states.append(self._l1)
        return reading

    def _read_l1(self) -> L1Pressure:
        l1 = self._ledgers[Buffer.L1]
        l1_small = self._ledgers[Buffer.L1_SMALL]
        by_address = sorted([*l1.live.items(), *l1_small.live.items()])
        room = l1.floor - l1.region.base
        return L1Pressure(tuple(index for _, index in by_address), allocated=l1.allocated, room=room, headroom=room)

    def _index_of_figures(self, reading: _Reading, *, failure: Failure | None, scratch_is_known: bool) -> int:
        index = len(self._figures)
        leaves_l1_alone = len(reading.states) == 1 and reading.states[0] is self._l1
        if leaves_l1_alone and failure is None:
            index = self._known_figures.setdefault((self._l1, scratch_is_known, *reading.programs), index)
        if index == len(self._figures):
            self._figures.append(self._l1_figures(reading, failure=failure, scratch_is_known=scratch_is_known))
        return index

    def _l1_figures(self, reading: _Reading, *, failure: Failure | None, scratch_is_known: bool) -> L1Figures:
        shortage = None
        if failure:
            shortage = pressure_at_failure(failure, reading.own_states, self._ledgers[Buffer.L1].region)

        if shortage:
            state = shortage
            headroom: int | None = shortage.headroom
            device_op = failed_device_op(self._nodes)
            # Unless it was an allocation that failed, the message has given the scratch.
            scratch_is_known = scratch_is_known or not shortage.refused
        else:
            state = tightest([*reading.own_states, *reading.programs])
            headroom = max(state.headroom, 0) if scratch_is_known else None
            device_op = state.device_op

        peak_with_scratch = max(each.demand for each in (state, *reading.programs, *reading.states))
        return L1Figures(
            l1=self._level(Buffer.L1, peak_with_scratch, failure),
            l1_small=self._level(Buffer.L1_SMALL, reading.peaks[Buffer.L1_SMALL], failure),
            scratch=state.scratch if scratch_is_known else None,
            headroom=headroom,
            l1_map=state.blocks,
            refused=state.refused,
            device_op=device_op,
            at_least=state.at_least,
        )

    def _level(self, buffer: Buffer, peak: int, failure: Failure | None) -> Level:
        """Its peak also counts a request that was refused."""
        allocated = self._ledgers[buffer].allocated
        refused = refused_demand(failure).get(buffer, 0) if failure else 0
        return Level(allocated, max(peak, refused, allocated))
