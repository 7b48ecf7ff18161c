"""Measures the memory of every op. It runs in the worker, in a pass of its own, so that it cannot change a verdict."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from ..device.live.capture import Node, failed_device_op, graph_capture
from ..device.live.events import Abort, Launch, read_events
from ..device.live.inspect import POOLS, read_pool
from ..device.live.probe import allocator_alignment, probe
from ..device.live.session import Session
from ..model.failure import Failure, Kind
from ..model.memory import Allocation, MemoryProfile, OpMemory, Peak, Region, Usage
from ..model.schedule import ARGUMENT, DEALLOCATE, Step
from ..model.types import Buffer, TensorType
from ..model.wording import described
from .executor import Executor, Observer
from .memory_ledger import Ledger
from .memory_moments import Moment, moment_of_failure, tightest


@dataclass(slots=True)
class _Reading:
    """What one op's capture shows."""

    moments: list[Moment]
    peaks: dict[Buffer, int]
    launches: list[tuple[str, Moment]] = field(default_factory=list)
    moments_before_abort: int | None = None


class MemoryProfiler(Observer):
    def __init__(self, session: Session, fatal: Sequence[Failure]) -> None:
        self.probes: dict[int, list[Launch]] = {}
        """By step, the programs that it runs."""
        self._device, self._alignment = session.device, allocator_alignment()
        self._fatal = fatal
        self._allocations: list[Allocation] = []
        self._ledgers = {buffer: Ledger(session.device, buffer, self._allocations) for buffer in POOLS}
        self._ops: list[OpMemory] = []
        self._probed: dict[Hashable, list[Launch]] = {}
        self._capture, self._nodes = ExitStack(), list[Node]()
        self._operands: tuple[int, ...] = ()
        self._releasing = False

    def before(self, executor: Executor, step: Step) -> None:
        # Captures do not nest: an inner one takes the outer one's mode.
        executor.capturing = False
        self._settle_releases()
        storages = filter(None, map(executor.values.storages.get, step.operands))
        indexes = (self._ledgers[s.buffer].live.get(s.address) for s in storages if s.buffer in self._ledgers)
        self._operands = tuple(dict.fromkeys(index for index in indexes if index is not None))
        self._probe(executor, step)
        self._nodes = []
        self._capture.enter_context(graph_capture(self._nodes))

    def after(self, executor: Executor, step: Step) -> None:
        self._capture.close()
        reading = self._read_capture(step)
        for ledger in self._ledgers.values():
            ledger.audit_if_due(step.index)
        for slot in step.results:
            if (storage := executor.values.storages.get(slot)) and storage.buffer in self._ledgers:
                self._ledgers[storage.buffer].claim(storage.address, described(executor.schedule.tensor(slot)))
        failure = next((last for last in executor.failures[-1:] if last.step == step.index), None)
        self._ops.append(self._row(step, reading, failure))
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

    def _probe(self, executor: Executor, step: Step) -> None:
        values = [*step.op.operands, *step.op.results]
        on_device = any(isinstance(value.type, TensorType) and not value.type.on_host for value in values)
        if step.op.name in (ARGUMENT, DEALLOCATE) or not on_device or not self._is_callable(executor, step):
            return
        plan, substitutes = executor.plan(step.op), executor.values.substitutes
        # Some ops size their buffers by the L1 that is free.
        key = (plan, self._ledgers[Buffer.L1].floor, *(substitutes.get(slot) for slot in step.operands))
        if key not in self._probed:
            operands = [executor.values.handles[slot] for slot in step.operands]
            self._probed[key] = probe(plan.expression, operands, self._device)
        self.probes[step.index] = self._probed[key]

    def _is_callable(self, executor: Executor, step: Step) -> bool:
        plan, values = executor.plan(step.op), executor.values
        crashed = any(plan is executor.plan(executor.schedule.steps[failure.step].op) for failure in self._fatal)
        missing = any(slot in values.freed_by or slot in values.absent for slot in step.operands)
        return plan.expression is not None and not crashed and not missing

    def _read_capture(self, step: Step) -> _Reading:
        reading = _Reading([self._moment()], {buffer: ledger.allocated for buffer, ledger in self._ledgers.items()})
        for event in read_events(self._nodes):
            if isinstance(event, Launch):
                reading.launches.append((event.device_op, reading.moments[-1]))
            elif isinstance(event, Abort):
                reading.moments_before_abort = reading.moments_before_abort or len(reading.moments)
            elif ledger := self._ledgers.get(event.buffer):
                ledger.record(event, step.index)
                reading.peaks[event.buffer] = max(reading.peaks[event.buffer], ledger.allocated)
                if event.buffer is not Buffer.DRAM:
                    reading.moments.append(self._moment())
        return reading

    def _moment(self) -> Moment:
        l1, small = self._ledgers[Buffer.L1], self._ledgers[Buffer.L1_SMALL]
        blocks = tuple(index for _, index in sorted([*l1.live.items(), *small.live.items()]))
        room = l1.floor - l1.region.base
        return Moment(blocks, l1.allocated, room, headroom=room)

    def _row(self, step: Step, reading: _Reading, failure: Failure | None) -> OpMemory:
        programs = self._with_scratch(reading.launches, self.probes.get(step.index, []))
        # What follows an abort is the stand-in for the op's result.
        own = reading.moments[: reading.moments_before_abort]
        short = failure and moment_of_failure(failure, own, self._ledgers[Buffer.L1].region)
        moments = [*own, *(programs or ()), *([short] if short else [])]
        moment = short or tightest(moments)
        # A step that failed for another reason, or was never called, did not show all its programs.
        ran = failure is None or failure.kind is Kind.RESULT_MISMATCH
        measured = bool(short) or (programs is not None and (ran or step.op.name == DEALLOCATE))
        peaks = {**reading.peaks, Buffer.L1: max(each.demand for each in [*moments, *reading.moments])}
        return OpMemory(
            step.index,
            step.op.place,
            *(Usage(ledger.allocated, max(peaks[name], ledger.allocated)) for name, ledger in self._ledgers.items()),
            scratch=moment.scratch if measured else None,
            headroom=(moment.headroom if short else max(moment.headroom, 0)) if measured else None,
            l1_map=moment.blocks,
            refused=moment.refused,
            device_op=failed_device_op(self._nodes) if short else moment.device_op,
            operands=self._operands,
            function=step.function,
            source=step.op.location.source,
        )

    def _with_scratch(self, launches: Sequence[tuple[str, Moment]], probed: Sequence[Launch]) -> list[Moment] | None:
        """None if the probe did not see the programs that ran."""
        if [name for name, _ in launches] != [launch.device_op for launch in probed[: len(launches)]]:
            return None
        pairs = zip(launches, probed, strict=False)
        return [moment.running(name, launch.scratch(self._alignment)) for (name, moment), launch in pairs]
