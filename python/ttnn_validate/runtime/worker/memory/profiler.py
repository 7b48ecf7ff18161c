"""Measures the memory of every op, in the worker.

Each op runs inside a capture, whose events are replayed into the ledgers. That gives the state of L1 after every change
and during every program. The op's row reports the tightest of those states.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from ....device.live.capture import Node, failed_device_op, graph_capture
from ....device.live.events import Abort, Launch, allocator_alignment, memory_capture, read_events
from ....device.live.inspect import POOLS, read_pool
from ....device.live.session import Session
from ....model.failure import Failure, Kind
from ....model.memory import Allocation, MemoryProfile, OpMemory, Peak, Usage
from ....model.schedule import ARGUMENT, DEALLOCATE, Step
from ....model.types import Buffer
from ....model.wording import described
from ..executor import Executor, Observer
from .ledger import Ledger, region_of
from .pressure import L1Pressure, pressure_at_failure, refused_demand, tightest
from .prober import Prober, fill_in_buffers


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
    """Watches one run, and then gives its `profile`. `fatal` are the ops that have killed a worker."""

    def __init__(self, session: Session, fatal: Sequence[Failure]) -> None:
        self.launches: list[list[Launch]] = []
        """For each step, the programs that it ran."""
        self._device = session.device
        self._alignment = allocator_alignment()
        self._prober = Prober(session, fatal)
        self._allocations: list[Allocation] = []
        self._ledgers = {buffer: Ledger(session.device, buffer, self._allocations) for buffer in POOLS}
        self._ops: list[OpMemory] = []
        self._has_pending_releases = False

        # These are about the step that is running.
        self._capture = ExitStack()
        self._nodes: list[Node] = []
        self._operands: tuple[int, ...] = ()
        self._probed: list[Launch] = []

    def before(self, executor: Executor, step: Step) -> None:
        # Inside our capture, a dry run would really be dispatched.
        executor.caller.capturing = False
        self._settle_releases()
        self._operands = self._allocations_read_by(executor, step)
        l1_floor = self._ledgers[Buffer.L1].floor
        self._probed = self._prober.launches(executor, step, l1_floor)
        self._nodes = []
        capture = graph_capture if step.op.name in (ARGUMENT, DEALLOCATE) else memory_capture
        self._capture.enter_context(capture(self._nodes))

    def after(self, executor: Executor, step: Step) -> None:
        self._capture.close()
        reading = self._read_capture(step)
        for ledger in self._ledgers.values():
            ledger.audit_if_due(step.index)
        self._claim_results(executor, step)

        failure = executor.failure_at(step)
        ran_to_its_end = failure is None or failure.kind is Kind.RESULT_MISMATCH
        # A mock gives some ops only a dry run, which does not show all their programs.
        showed_all_programs = ran_to_its_end and not executor.plan(step.op).dry_run
        scratch_is_known = showed_all_programs and all(launch.listed for launch in self.launches[-1])
        self._ops.append(self._row(step, reading, failure=failure, scratch_is_known=scratch_is_known))
        self._has_pending_releases = any(slot in executor.values.storages for slot in step.releases)

    def profile(self) -> MemoryProfile:
        self._settle_releases()
        regions = [ledger.region for ledger in self._ledgers.values()]
        regions.append(region_of(read_pool(self._device, Buffer.TRACE)))
        peaks = [self._peak(buffer) for buffer in POOLS] if self._ops else []
        return MemoryProfile(
            regions=tuple(regions), peaks=tuple(peaks), ops=tuple(self._ops), allocations=tuple(self._allocations)
        )

    def _peak(self, buffer: Buffer) -> Peak:
        fullest = max(self._ops, key=lambda op: op.usage(buffer).peak)
        return Peak(buffer, fullest.usage(buffer).peak, fullest.step)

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
                self._ledgers[storage.buffer].claim(storage.address, described(executor.schedule.tensor(slot)))

    def _settle_releases(self) -> None:
        """Accounts for the tensors that went out of scope after the last step, which no capture saw."""
        if not self._has_pending_releases:
            return
        for ledger in self._ledgers.values():
            ledger.audit(self._ops[-1].step, scoped=True)
        self._has_pending_releases = False

    def _read_capture(self, step: Step) -> _Reading:
        events = read_events(self._nodes)
        launches = [event for event in events if isinstance(event, Launch)]
        fill_in_buffers(launches, self._probed)
        self.launches.append(launches)

        allocated = {buffer: ledger.allocated for buffer, ledger in self._ledgers.items()}
        reading = _Reading(states=[self._l1_now()], peaks=allocated)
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
                    reading.states.append(self._l1_now())
        return reading

    def _l1_now(self) -> L1Pressure:
        l1 = self._ledgers[Buffer.L1]
        l1_small = self._ledgers[Buffer.L1_SMALL]
        by_address = sorted([*l1.live.items(), *l1_small.live.items()])
        room = l1.floor - l1.region.base
        return L1Pressure(tuple(index for _, index in by_address), allocated=l1.allocated, room=room, headroom=room)

    def _row(self, step: Step, reading: _Reading, *, failure: Failure | None, scratch_is_known: bool) -> OpMemory:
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

        usage = self._usage(reading, state, failure)
        return OpMemory(
            step=step.index,
            place=step.op.place,
            dram=usage[Buffer.DRAM],
            l1=usage[Buffer.L1],
            l1_small=usage[Buffer.L1_SMALL],
            scratch=state.scratch if scratch_is_known else None,
            headroom=headroom,
            l1_map=state.blocks,
            refused=state.refused,
            device_op=device_op,
            operands=self._operands,
            function=step.function,
            source=step.op.location.source,
            at_least=state.at_least,
        )

    def _usage(self, reading: _Reading, tightest_state: L1Pressure, failure: Failure | None) -> dict[Buffer, Usage]:
        """The peaks count scratch, and a request that was refused."""
        peaks = dict(reading.peaks)
        peaks[Buffer.L1] = max(state.demand for state in [tightest_state, *reading.programs, *reading.states])
        if failure:
            for buffer, demand in refused_demand(failure).items():
                peaks[buffer] = max(peaks[buffer], demand)
        usage = {}
        for buffer, ledger in self._ledgers.items():
            usage[buffer] = Usage(allocated=ledger.allocated, peak=max(peaks[buffer], ledger.allocated))
        return usage
