"""Measures the memory of every op, in the worker."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from ....device.live.capture import Node, failed_device_op, graph_capture
from ....device.live.events import Abort, Launch, allocator_alignment, memory_capture, read_events
from ....device.live.inspect import POOLS, read_pool
from ....device.live.session import Session
from ....model.failure import Failure, Kind
from ....model.memory import Allocation, MemoryProfile, OpMemory, Peak, Region, Usage
from ....model.schedule import ARGUMENT, DEALLOCATE, Step
from ....model.types import Buffer
from ....model.wording import described
from ..executor import Executor, Observer
from .ledger import Ledger
from .pressure import L1Pressure, moment_of_failure, refused_demand, tightest
from .prober import Prober, complete


@dataclass(slots=True)
class _Reading:
    """What one op's capture shows."""

    moments: list[L1Pressure]
    peaks: dict[Buffer, int]
    programs: list[L1Pressure] = field(default_factory=list)
    moments_before_abort: int | None = None


class MemoryProfiler(Observer):
    def __init__(self, session: Session, fatal: Sequence[Failure]) -> None:
        self.launches: list[list[Launch]] = []
        """For each step, the programs that it ran."""
        self._device, self._alignment = session.device, allocator_alignment()
        self._allocations: list[Allocation] = []
        self._ledgers = {buffer: Ledger(session.device, buffer, self._allocations) for buffer in POOLS}
        self._ops: list[OpMemory] = []
        self._capture, self._nodes = ExitStack(), list[Node]()
        self._operands: tuple[int, ...] = ()
        self._prober, self._probed = Prober(session, fatal), list[Launch]()
        self._releasing = False

    def before(self, executor: Executor, step: Step) -> None:
        # Inside our capture, a dry run would really be dispatched.
        executor.capturing = False
        self._settle_releases()
        storages = filter(None, map(executor.values.storages.get, step.operands))
        indexes = (self._ledgers[s.buffer].live.get(s.address) for s in storages if s.buffer in self._ledgers)
        self._operands = tuple(dict.fromkeys(index for index in indexes if index is not None))
        self._probed, self._nodes = self._prober.launches(executor, step, self._ledgers[Buffer.L1].floor), []
        capture = graph_capture if step.op.name in (ARGUMENT, DEALLOCATE) else memory_capture
        self._capture.enter_context(capture(self._nodes))

    def after(self, executor: Executor, step: Step) -> None:
        self._capture.close()
        reading = self._read_capture(step)
        for ledger in self._ledgers.values():
            ledger.audit_if_due(step.index)
        for slot in step.results:
            if (storage := executor.values.storages.get(slot)) and storage.buffer in self._ledgers:
                self._ledgers[storage.buffer].claim(storage.address, described(executor.schedule.tensor(slot)))
        failure = executor.failure_at(step)
        # An op that failed, or that a mock can only rehearse, did not show all its programs.
        whole = (failure is None or failure.kind is Kind.RESULT_MISMATCH) and not executor.plan(step.op).dry_run
        listed = all(launch.listed for launch in self.launches[-1])
        self._ops.append(self._row(step, reading, failure, whole and listed))
        self._releasing = any(slot in executor.values.storages for slot in step.releases)

    def profile(self) -> MemoryProfile:
        self._settle_releases()
        trace = read_pool(self._device, Buffer.TRACE)
        regions = [ledger.region for ledger in self._ledgers.values()]
        regions.append(Region(Buffer.TRACE, trace.banks, trace.base, trace.capacity))
        fullest = {buffer: max(self._ops, key=lambda op: op.usage(buffer).peak) for buffer in POOLS if self._ops}
        peaks = (Peak(buffer, op.usage(buffer).peak, op.step) for buffer, op in fullest.items())
        return MemoryProfile(tuple(regions), tuple(peaks), tuple(self._ops), tuple(self._allocations))

    def _settle_releases(self) -> None:
        for ledger in self._ledgers.values() if self._releasing else ():
            ledger.audit(self._ops[-1].step, scoped=True)
        self._releasing = False

    def _read_capture(self, step: Step) -> _Reading:
        reading = _Reading([self._moment()], {buffer: ledger.allocated for buffer, ledger in self._ledgers.items()})
        events = read_events(self._nodes)
        self.launches.append([event for event in events if isinstance(event, Launch)])
        complete(self.launches[-1], self._probed)
        for event in events:
            if isinstance(event, Launch):
                reading.programs.append(reading.moments[-1].running(event.device_op, event.scratch(self._alignment)))
            elif isinstance(event, Abort):
                reading.moments_before_abort = reading.moments_before_abort or len(reading.moments)
            elif ledger := self._ledgers.get(event.buffer):
                ledger.record(event, step.index)
                reading.peaks[event.buffer] = max(reading.peaks[event.buffer], ledger.allocated)
                if event.buffer is not Buffer.DRAM:
                    reading.moments.append(self._moment())
        return reading

    def _moment(self) -> L1Pressure:
        l1, small = self._ledgers[Buffer.L1], self._ledgers[Buffer.L1_SMALL]
        blocks = tuple(index for _, index in sorted([*l1.live.items(), *small.live.items()]))
        room = l1.floor - l1.region.base
        return L1Pressure(blocks, l1.allocated, room, headroom=room)

    def _row(self, step: Step, reading: _Reading, failure: Failure | None, whole: bool) -> OpMemory:
        # What follows an abort is the stand-in for the op's result.
        own = reading.moments[: reading.moments_before_abort]
        short = failure and moment_of_failure(failure, own, self._ledgers[Buffer.L1].region)
        moment = short or tightest([*own, *reading.programs])
        peaks = {**reading.peaks, Buffer.L1: max(each.demand for each in [moment, *reading.programs, *reading.moments])}
        for buffer, demand in refused_demand(failure).items() if failure else ():
            peaks[buffer] = max(peaks[buffer], demand)
        usage = {name: Usage(each.allocated, max(peaks[name], each.allocated)) for name, each in self._ledgers.items()}
        return OpMemory(
            step.index,
            step.op.place,
            usage[Buffer.DRAM],
            usage[Buffer.L1],
            usage[Buffer.L1_SMALL],
            scratch=moment.scratch if whole or (short and not short.refused) else None,
            headroom=short.headroom if short else max(moment.headroom, 0) if whole else None,
            l1_map=moment.blocks,
            refused=moment.refused,
            device_op=failed_device_op(self._nodes) if short else moment.device_op,
            operands=self._operands,
            function=step.function,
            source=step.op.location.source,
            at_least=moment.at_least,
        )
