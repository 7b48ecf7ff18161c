"""Runs single nodes of a graph on the simulators that suit its board."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np

from ..device.boards import Grid
from ..device.simulator import Simulator
from ..device.target import DeviceSetup, simulator_like
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.interpreter import PerChip, as_held
from ..host.node import Node
from ..model.chips import CHIP_NAMES
from ..model.failure import Failure
from ..model.kernels import DEFAULT_KERNEL_BUDGET
from ..model.schedule import Schedule
from .job import Answer, Job, make_job
from .pool import KernelPool
from .work import work_of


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
    job: Job
    futures: tuple[Future[list[Answer]], ...]

    def result(self) -> KernelResult:
        """Waits for it. Raises `DeviceError` if a simulator cannot be started."""
        by_job = [future.result() for future in self.futures]
        answers = next((answers for answers in by_job if answers[-1].results is None), by_job[0])
        last = answers[-1]
        # That the other chip's kernel does not build, or hangs, says nothing of this chip's.
        if last.fault and last.chip == self.own_chip:
            return KernelResult(self.job, None, fault=Failure(self.node.step, last.cause, last.fault))
        refusals = "; ".join(_refusal(answer) for answer in answers if answer.results is None)
        if last.results is None:
            return KernelResult(self.job, None, refusals=refusals)
        by_chip = [self._arrays(answers[-1]) for answers in by_job]
        arrays = [self._joined(parts) for parts in zip(*by_chip, strict=True)]
        return KernelResult(self.job, arrays, chip=last.chip, refusals=refusals)

    def _arrays(self, answer: Answer) -> list[Array]:
        assert answer.results is not None
        types = [self.graph.types[value] for value in self.node.outputs]
        given = zip(answer.results, types, strict=True)
        return [as_held(elements.array(), type).reshape(type.shape) for elements, type in given]

    def _joined(self, parts: Sequence[Array]) -> Array:
        if len(parts) == 1:
            return parts[0]
        return np.stack(parts).reshape(self.graph.mesh + parts[0].shape).view(PerChip)


def _refusal(answer: Answer) -> str:
    first_line, _, _ = answer.cause.partition("\n")
    return f"{CHIP_NAMES[answer.chip]}: {first_line}"


@dataclass(frozen=True, kw_only=True)
class NodeRunner:
    """Starts the nodes of one schedule."""

    pool: KernelPool
    simulator: Simulator
    schedule: Schedule
    board: DeviceSetup
    """That of the mock."""
    grid: Grid | None = None
    """If not the board's."""
    timeout: float
    cached: bool = True

    @property
    def chips(self) -> list[str]:
        """Those that there is a simulator of, the board's own first."""
        return sorted(self.simulator.libraries, key=lambda arch: arch != self.board.arch)

    def start(self, graph: Dataflow, node: Node, operands: Mapping[int, Array], chips: Sequence[str]) -> Launch:
        """Tries the simulators of these chips in turn. `operands` are by value. Raises `NoJob`."""
        jobs = [make_job(self.schedule, graph, node, own) for own in _by_chip(graph, operands)]
        setups = [self.setup_of(arch) for arch in chips]
        # The user's limit is for an op within the usual budget.
        timeout = self.timeout * math.ceil(max(work_of(node.op), 1) / DEFAULT_KERNEL_BUDGET)
        futures = [self.pool.submit(job, self.simulator, setups, timeout=timeout, cached=self.cached) for job in jobs]
        return Launch(graph=graph, node=node, own_chip=self.board.arch, job=jobs[0], futures=tuple(futures))

    def setup_of(self, arch: str) -> DeviceSetup:
        """One simulated chip that is as like the board's as it can be."""
        return simulator_like(replace(self.board, grid=self.grid or self.board.grid), arch)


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
