"""Runs single nodes of a graph on the simulators that suit its board."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from ..device.simulator import Simulator
from ..device.target import DeviceSetup, simulator_like
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.interpreter import PerChip, as_held
from ..host.node import Node
from ..model.chips import CHIP_NAMES
from ..model.failure import Failure, Kind
from ..model.schedule import Schedule
from .job import Answer, Job, make_job
from .pool import KernelPool
from .undefined import with_undefined_zeroed
from .work import work_of

_SLOWEST_WORK_IN_A_SECOND = 20_000
"""About a hundredth of what is usual, since the count of work is rough."""


@dataclass(frozen=True, slots=True)
class KernelResult:
    """What came of one node."""

    job: Job
    """On a mesh, that of the first chip."""
    arrays: list[Array] | None
    """One for each of its outputs. None if it did not run."""
    chip: str | None = None
    refusals: str = ""
    """What each simulator that did not run it said."""
    fault: Failure | None = None


@dataclass(frozen=True, slots=True)
class Launch:
    """A node that is running. On a mesh whose chips hold different operands, it has a job for each."""

    graph: Dataflow
    node: Node
    own_chip: str
    timeout: float
    job: Job
    futures: tuple[Future[list[Answer]], ...]

    def result(self) -> KernelResult:
        """Waits for it. Raises `DeviceError` if a simulator cannot be started."""
        by_job = [future.result() for future in self.futures]
        answers = next((answers for answers in by_job if answers[-1].results is None), by_job[0])
        last = answers[-1]
        if self._is_at_fault(last):
            return KernelResult(self.job, None, fault=Failure(self.node.step, last.cause, last.fault))
        refusals = "; ".join(self._refusal(answer) for answer in answers if answer.results is None)
        if last.results is None:
            return KernelResult(self.job, None, refusals=refusals)
        by_chip = [self._arrays(answers[-1]) for answers in by_job]
        arrays = [self._joined(parts) for parts in zip(*by_chip, strict=True)]
        return KernelResult(self.job, arrays, chip=last.chip, refusals=refusals)

    def _is_at_fault(self, answer: Answer) -> bool:
        """That the other chip's kernel does not build, or hangs, says nothing of this chip's."""
        if answer.fault is None or answer.chip != self.own_chip:
            return False
        return answer.fault is not Kind.HANG or self.timeout >= self._patience

    @property
    def _patience(self) -> int:
        """The seconds after which the op cannot be merely slow."""
        return work_of(self.node.op) // _SLOWEST_WORK_IN_A_SECOND

    def _refusal(self, answer: Answer) -> str:
        cause, _, _ = answer.cause.partition("\n")
        if answer.fault is Kind.HANG and answer.chip == self.own_chip:
            cause += f", and may only be slow; with --op-timeout {self._patience} that is a hang"
        return f"{CHIP_NAMES[answer.chip]}: {cause}"

    def _arrays(self, answer: Answer) -> list[Array]:
        assert answer.results is not None
        types = [self.graph.types[value] for value in self.node.outputs]
        given = zip(answer.results, types, strict=True)
        arrays = [as_held(elements.array(), type).reshape(type.shape) for elements, type in given]
        return [with_undefined_zeroed(self.node.op, array) for array in arrays]

    def _joined(self, parts: Sequence[Array]) -> Array:
        if len(parts) == 1:
            return parts[0]
        return np.stack(parts).reshape(self.graph.mesh + parts[0].shape).view(PerChip)


@dataclass(frozen=True, kw_only=True)
class NodeRunner:
    """Starts the nodes of one schedule."""

    pool: KernelPool
    simulator: Simulator
    schedule: Schedule
    board: DeviceSetup
    """The device that the graph is for."""
    timeout: float
    cached: bool = True

    @property
    def chips(self) -> list[str]:
        """Those that there is a simulator of, the board's own first."""
        return sorted(self.simulator.libraries, key=lambda arch: arch != self.board.arch)

    def start(self, graph: Dataflow, node: Node, operands: Mapping[int, Array], chips: Sequence[str]) -> Launch:
        """Tries the simulators of these chips in turn. `operands` are by value. Raises `NoJob`."""
        jobs = [make_job(self.schedule, graph, node, own) for own in _by_chip(graph, operands)]
        setups = [simulator_like(self.board, arch) for arch in chips]
        futures = [
            self.pool.submit(job, self.simulator, setups, timeout=self.timeout, cached=self.cached) for job in jobs
        ]
        return Launch(
            graph=graph, node=node, own_chip=self.board.arch, timeout=self.timeout, job=jobs[0], futures=tuple(futures)
        )


def job_count(graph: Dataflow, operands: Mapping[int, Array]) -> int:
    return len(_by_chip(graph, operands))


def _by_chip(graph: Dataflow, operands: Mapping[int, Array]) -> list[Mapping[int, Array]]:
    """The operands of each chip, or once if all chips hold the same."""
    if not any(isinstance(array, PerChip) for array in operands.values()):
        return [operands]
    by_chip: list[Mapping[int, Array]] = []
    for chip in np.ndindex(*graph.mesh):
        by_chip.append({value: np.asarray(x[chip]) if isinstance(x, PerChip) else x for value, x in operands.items()})
    return by_chip
