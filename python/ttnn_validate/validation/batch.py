"""Many graphs on a few warm workers."""

from __future__ import annotations

from collections.abc import Generator, Sequence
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
    sources: Sequence[Source], options: Options, jobs: int, progress: Progress | None = None
) -> Generator[Report, None, None]:
    """In the order of `sources`. Close the iterator to stop at once. `progress` is for a single job only."""
    if min(jobs, len(sources)) <= 1:
        with Engine() as engine:
            yield from (engine.validate_source(source, options, progress) for source in sources)
        return
    engines = [Engine() for _ in range(min(jobs, len(sources)))]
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
