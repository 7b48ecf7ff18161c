"""Has all cores make the records of a graph with costly ops, each for a stretch of its steps.

Nothing but records comes of a rehearsal. One that fails only saves no time.
"""

from __future__ import annotations

import contextlib
import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType

from ..dialect.views import needs_page_table, page_table_of
from ..model.schedule import Schedule, Step
from .dispatch import Runtime
from .process import Worker
from .protocol import Request

_LEAST_ELEMENTS_IN_A_STRETCH = 75_000_000
"""About two seconds of page tables. Less does not pay for another worker."""
_TABLES_OF_A_NEW_GRAPH = 4
"""With fewer, it may be a known graph in which an op has changed or fails."""
_POLL_SECONDS = 0.1
_MOST_REHEARSALS = 8
_HOST_BYTES_FOR_ONE = 4 << 30
_MALLOC_SETTINGS = ("hugetlb=1", "mmap_max=0", f"trim_threshold={_HOST_BYTES_FOR_ONE}")
_KEEPING_FREED_MEMORY = MappingProxyType(
    {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{each}" for each in _MALLOC_SETTINGS)}
)
"""Otherwise each page table gets new pages from the kernel, which takes a fifth of its time."""

_log = logging.getLogger(__name__)


class WorthRehearsing(Exception):
    """Stops a run, so that it can start over once these stretches of it are rehearsed."""

    def __init__(self, stretches: Sequence[range]) -> None:
        self.stretches = stretches


class Lookout:
    """Watches a run for page tables that it really builds, and so has no records of."""

    def __init__(self, schedule: Schedule, cores: int) -> None:
        self._schedule = schedule
        self._cores = cores
        self._seen: set[int] = set()

    def on_step(self, index: int) -> None:
        """Is told of the steps at which a poll finds the worker. Raises `WorthRehearsing`, at most once."""
        if index in self._seen or not needs_page_table(self._schedule.steps[index].op):
            return
        self._seen.add(index)
        if len(self._seen) != _TABLES_OF_A_NEW_GRAPH:
            return
        workers = min(self._cores, _MOST_REHEARSALS, _available_host_bytes() // _HOST_BYTES_FOR_ONE)
        cut = stretches(self._schedule, index, workers)
        if len(cut) > 1:
            raise WorthRehearsing(cut)


def rehearse(request: Request, cut: Sequence[range], runtime: Runtime) -> None:
    """Returns when all have ended. `runtime` is the one that is going to run the graph."""
    with contextlib.ExitStack() as running:
        rehearsals = []
        for stretch in cut:
            _log.debug("rehearsing %r", stretch)
            worker = Worker(request.setup.kind, _KEEPING_FREED_MEMORY)
            running.callback(worker.close)
            thread = running.enter_context(ThreadPoolExecutor(1))
            running.callback(worker.kill)
            options = replace(request.options, rehearsed=(stretch.start, stretch.stop))
            rehearsals.append(thread.submit(worker.run, replace(request, options=options)))
        while wait(rehearsals, timeout=_POLL_SECONDS).not_done:
            # This has its worker ready, and raises if the run has been aborted.
            runtime.start()


def stretches(schedule: Schedule, first: int, workers: int) -> list[range]:
    """All steps, cut so that the new page tables from step `first` on cost about the same in each stretch."""
    builders = [step for step in _page_table_builders(schedule.steps) if step.index >= first]
    total = sum(map(_elements, builders))
    count = max(min(workers, total // _LEAST_ELEMENTS_IN_A_STRETCH), 1)
    starts: dict[int, int] = {}
    done = 0
    for step in builders:
        middle = done + _elements(step) // 2
        starts.setdefault(middle * count // (total + 1), step.index)
        done += _elements(step)
    bounds = [0, *list(starts.values())[1:], len(schedule.steps)]
    return [range(start, stop) for start, stop in pairwise(bounds)]


def _page_table_builders(steps: Sequence[Step]) -> list[Step]:
    builders: dict[tuple[str, str], Step] = {}
    for step in steps:
        if needs_page_table(step.op):
            builders.setdefault(page_table_of(step.op), step)
    return list(builders.values())


def _elements(step: Step) -> int:
    return step.op.results[0].tensor.volume


def _available_host_bytes() -> int:
    try:
        found = re.search(r"MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_text())
    except OSError:
        return 0
    return int(found[1]) << 10 if found else 0
