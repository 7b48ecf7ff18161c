"""Has idle cores make the records of a graph's costly ops, before the run that counts comes to them.

Nothing waits for a rehearsal, and nothing but its records comes of it. One that fails only saves no time.
"""

from __future__ import annotations

import contextlib
import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..dialect.views import needs_page_table, page_table_of
from ..model.errors import DeviceError
from ..model.schedule import Schedule, Step
from .process import Worker
from .protocol import Request

_LEAST_ELEMENTS_IN_A_SHARE = 75_000_000
"""About two seconds of page tables. Less does not pay for another worker."""
_MOST_REHEARSALS = 7
_HOST_BYTES_FOR_ONE = 4 << 30

_log = logging.getLogger(__name__)


class Rehearsals:
    """For one run. They begin only once it is seen working on a page table, and so has no record of that op."""

    def __init__(self, request: Request, schedule: Schedule, cores: int) -> None:
        self._request = request
        self._schedule = schedule
        self._cores = cores
        self._may_begin = request.options.records is not None and cores > 1
        self._running = contextlib.ExitStack()

    def __enter__(self) -> Rehearsals:
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def on_step(self, index: int) -> None:
        if not self._may_begin or not needs_page_table(self._schedule.steps[index].op):
            return
        self._may_begin = False
        workers = 1 + min(self._cores - 1, _MOST_REHEARSALS, _available_host_bytes() // _HOST_BYTES_FOR_ONE)
        # The run itself takes the first share.
        for share in shares(self._schedule, index, workers)[1:]:
            with contextlib.suppress(DeviceError):
                self._begin(share)

    def _begin(self, share: tuple[int, ...]) -> None:
        _log.debug("rehearsing the steps %r", share)
        worker = Worker(self._request.setup.kind)
        self._running.callback(worker.close)
        thread = self._running.enter_context(ThreadPoolExecutor(1))
        self._running.callback(worker.kill)
        thread.submit(worker.run, replace(self._request, options=replace(self._request.options, rehearsed=share)))


def shares(schedule: Schedule, first: int, workers: int) -> list[tuple[int, ...]]:
    """The steps from `first` on that build a new page table, in order, cut into shares of about equal cost."""
    steps = [step for step in _page_table_builders(schedule.steps) if step.index >= first]
    total = sum(map(_elements, steps))
    count = max(min(workers, total // _LEAST_ELEMENTS_IN_A_SHARE), 1)
    cut: list[list[int]] = [[] for _ in range(count)]
    done = 0
    for step in steps:
        middle = done + _elements(step) // 2
        cut[middle * count // (total + 1)].append(step.index)
        done += _elements(step)
    return [tuple(share) for share in cut if share]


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
