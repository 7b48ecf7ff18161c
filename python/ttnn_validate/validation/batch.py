"""Many graphs on a few warm workers."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import TYPE_CHECKING

from ..model.report import Report
from .engine import Engine
from .inputs.sources import Source
from .options import Options

if TYPE_CHECKING:
    from .evaluation import Progress


def validate_all(
    sources: Sequence[Source], options: Options, *, jobs: int, progress: Progress | None = None
) -> Generator[Report, None, None]:
    """A report for each source, in their order. Close the iterator to stop at once.

    `progress` is for a single job only.
    """
    engine_count = min(jobs, len(sources))
    if engine_count > 1:
        yield from _validate_in_parallel(sources, options, engine_count)
        return
    with Engine() as engine:
        for source in sources:
            yield engine.validate_source(source, options, progress)


def _validate_in_parallel(sources: Sequence[Source], options: Options, engine_count: int) -> Iterator[Report]:
    cores_for_each = math.ceil(len(os.sched_getaffinity(0)) / engine_count)
    engines = [Engine(cores_for_each) for _ in range(engine_count)]
    idle: SimpleQueue[Engine] = SimpleQueue()
    for engine in engines:
        idle.put(engine)

    def validate(source: Source) -> Report:
        engine = idle.get()
        try:
            return engine.validate_source(source, options)
        finally:
            idle.put(engine)

    # Threads are enough: each waits for a process of its own.
    pool = ThreadPoolExecutor(len(engines))
    try:
        yield from pool.map(validate, sources)
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        for engine in engines:
            engine.abort()
        raise
    finally:
        pool.shutdown()
        for engine in engines:
            engine.close()
