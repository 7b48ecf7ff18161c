"""Runs jobs side by side, each on the first simulator that takes it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from queue import LifoQueue
from types import TracebackType

from ..device.simulator import Simulator
from ..device.target import DeviceSetup
from .bench import Bench
from .cache import AnswerCache
from .job import Answer, Job


class KernelPool:
    """Keeps simulators warm from one graph to the next. It starts none until a job needs it."""

    def __init__(self, cores: int | None = None) -> None:
        self.cores = cores or len(os.sched_getaffinity(0))
        self._benches = [Bench() for _ in range(self.cores)]
        # The one that was used last is taken first, so that a chain of ops starts no more than one.
        self._idle: LifoQueue[Bench] = LifoQueue()
        for bench in self._benches:
            self._idle.put(bench)
        # Threads are enough: each waits for a process of its own.
        self._threads = ThreadPoolExecutor(self.cores)

    def __enter__(self) -> KernelPool:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def submit(
        self, job: Job, simulator: Simulator, setups: Sequence[DeviceSetup], *, timeout: float, cached: bool
    ) -> Future[list[Answer]]:
        """An answer for each setup in turn, up to the first that has results or finds a fault of the op."""
        # The thread must use the caller's build of TT-NN.
        run = partial(self._run, job, simulator, setups, timeout=timeout, cached=cached)
        return self._threads.submit(copy_context().run, run)

    def _run(
        self, job: Job, simulator: Simulator, setups: Sequence[DeviceSetup], *, timeout: float, cached: bool
    ) -> list[Answer]:
        cache = AnswerCache(job, simulator) if cached else None
        answers = []
        for setup in setups:
            answer = cache.load(setup) if cache else None
            if answer is None:
                answer = self._simulate(job, setup, timeout)
                if cache:
                    cache.store(setup, answer)
            answers.append(answer)
            if answer.results is not None or answer.fault:
                break
        return answers

    def _simulate(self, job: Job, setup: DeviceSetup, timeout: float) -> Answer:
        bench = self._idle.get()
        try:
            return bench.run(job, setup, timeout)
        finally:
            self._idle.put(bench)

    def abort(self) -> None:
        """Stops every simulator, for good. Any thread may call it."""
        for bench in self._benches:
            bench.abort()

    def close(self) -> None:
        self.abort()
        self._threads.shutdown(cancel_futures=True)
        for bench in self._benches:
            bench.close()
