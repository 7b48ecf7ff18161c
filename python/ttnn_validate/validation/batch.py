"""Many graphs on a few warm workers."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from queue import SimpleQueue
from typing import TYPE_CHECKING

from ..model.report import Report
from .engine import Engine
from .tasks import Task

if TYPE_CHECKING:
    from .evaluation import Progress

Reports = Generator[tuple[int, Report], None, None]
"""Each task's position and its report, as soon as that is ready. Close it to stop at once."""


class Engines:
    """Keeps workers warm from one batch to the next, until its `with` block ends."""

    def __init__(self) -> None:
        self._engines: list[Engine] = []

    def __enter__(self) -> Engines:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def get(self, count: int) -> list[Engine]:
        """They share the cores evenly."""
        if count != len(self._engines):
            self._close()
            cores_for_each = math.ceil(len(os.sched_getaffinity(0)) / count)
            self._engines = [Engine(cores_for_each) for _ in range(count)]
        return self._engines

    def _close(self) -> None:
        while self._engines:
            self._engines.pop().close()


def validate_all(
    tasks: Sequence[Task], *, jobs: int, progress: Progress | None = None, warm: Engines | None = None
) -> Reports:
    """`progress` is for a single job only. Without `warm`, the workers end with the batch."""
    engine_count = min(jobs, sum(task.report is None for task in tasks))
    with nullcontext(warm) if warm else Engines() as engines:
        if engine_count > 1:
            yield from _validate_in_parallel(tasks, engines.get(engine_count))
            return
        (engine,) = engines.get(1)
        for position, task in enumerate(tasks):
            yield position, _validate(engine, task, progress)


def _validate(engine: Engine, task: Task, progress: Progress | None = None) -> Report:
    if task.report is not None:
        return task.report
    return task.with_notes(engine.validate_source(task.source, task.options, progress))


def _validate_in_parallel(tasks: Sequence[Task], engines: Sequence[Engine]) -> Iterator[tuple[int, Report]]:
    idle: SimpleQueue[Engine] = SimpleQueue()
    for engine in engines:
        idle.put(engine)

    def validate(task: Task) -> Report:
        engine = idle.get()
        try:
            return _validate(engine, task)
        finally:
            idle.put(engine)

    # Threads are enough: each waits for a process of its own.
    pool = ThreadPoolExecutor(len(engines))
    try:
        positions = {pool.submit(validate, task): position for position, task in enumerate(tasks)}
        for future in as_completed(positions):
            yield positions[future], future.result()
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        for engine in engines:
            engine.abort()
        raise
    finally:
        pool.shutdown()
