"""Validates one graph after another on a warm worker. Until the cache has missed, it imports nothing heavy."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING

from ..device.builds import using_ttnn_of
from ..device.environment import DeviceKind
from ..model.bugs import Bug, BugLog, InternalError
from ..model.errors import DeviceError, ValidationError
from ..model.report import Report
from ..runtime.debug_env import DebugEnv
from .inputs.sources import Source
from .options import Options

if TYPE_CHECKING:
    from ..ir.module import Module
    from ..kernels.pool import KernelPool
    from ..runtime.dispatch import Runtime
    from .evaluation import Evaluator, Progress


_log = logging.getLogger(__name__)


class Engine:
    """Owns a worker, and takes each graph through the cache and the pipeline. For one thread at a time."""

    def __init__(self, cores: int | None = None) -> None:
        """`cores` is how many it may keep busy, with ops on the simulator or with rehearsals. By default, all."""
        self._cores = cores
        self._runtime: Runtime | None = None
        self._kernel_pool: KernelPool | None = None
        self._has_built_kernels = False
        self._aborted = False

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        if self._runtime:
            self._runtime.close()
        if self._kernel_pool:
            self._kernel_pool.close()
            self._kernel_pool = None
        if self._has_built_kernels:
            from ..device.kernel_cache import prune_kernels

            prune_kernels()

    def validate_source(self, source: Source, options: Options, progress: Progress | None = None) -> Report:
        return guarded(source.name, options, partial(self._validate_source, source, options, progress))

    def validate_module(self, name: str, module: Module, options: Options) -> Report:
        """For the pass, which has parsed it already. The report's text keeps its `Prose`."""
        return guarded(name, options, partial(self._validate_module, name, module, options))

    def _validate_source(self, source: Source, options: Options, progress: Progress | None, bugs: BugLog) -> Report:
        from .cache import ReportCache

        data = source.read()
        cache = ReportCache(data, options)
        cached = cache.load()
        if cached is not None:
            _log.debug("the report for %r is from the cache; with --no-cache it is run", source.name)
            return replace(cached, file=source.name)
        with self._evaluator(options, bugs, progress) as evaluator:
            from .pipeline import validate_bytes
            from .plain import without_prose

            report = without_prose(validate_bytes(source.name, data, evaluator))
        if evaluator.repeatable and report.error is None and not bugs.bugs:
            cache.store(report)
        return report

    def _validate_module(self, name: str, module: Module, options: Options, bugs: BugLog) -> Report:
        with self._evaluator(options, bugs) as evaluator:
            from .inputs.graph import Graph
            from .pipeline import validate_graph

            return validate_graph(name, Graph.of_module(module), evaluator)

    @contextmanager
    def _evaluator(self, options: Options, bugs: BugLog, progress: Progress | None = None) -> Iterator[Evaluator]:
        from ..runtime.dispatch import Runtime

        self._runtime = self._runtime or Runtime(self._cores)
        if self._aborted:
            raise DeviceError("the run was interrupted")
        with DebugEnv.for_device(DeviceKind(options.device)).applied():
            # The worker imports TT-NN while this process imports MLIR and parses.
            self._runtime.start()
            from .evaluation import Evaluator

            self._has_built_kernels |= options.needs_simulator
            if options.kernels and self._kernel_pool is None:
                from ..kernels.pool import KernelPool

                self._kernel_pool = KernelPool(self._cores)
            yield Evaluator(self._runtime, options, bugs, progress=progress, kernel_pool=self._kernel_pool)

    def abort(self) -> None:
        """Stops the worker, and refuses further graphs. Any thread may call it."""
        self._aborted = True
        if self._runtime:
            self._runtime.abort()
        if self._kernel_pool:
            self._kernel_pool.abort()


def guarded(name: str, options: Options, validate: Callable[[BugLog], Report]) -> Report:
    """The report, with the bugs that were met on the way. Whatever leaves no verdict gives `invalid`."""
    log = BugLog()
    _log.debug("validating %r", name)
    try:
        with using_ttnn_of(options.ttnn_python):
            report = validate(log)
    except InternalError as error:
        log.add(error.bug)
        report = Report.invalid(name, error)
    except ValidationError as error:
        report = Report.invalid(name, error)
    except (MemoryError, OSError) as error:
        cause = str(error) or "it is out of memory"
        report = Report.invalid(name, DeviceError(f"this machine failed, so there is no verdict on the graph: {cause}"))
    except Exception as error:
        bug = Bug.of("the validation", error)
        log.add(bug)
        report = Report.invalid(name, InternalError(bug))
    log.raise_if_asked()
    notes = report.notes
    if not report.error:
        notes += tuple(dict.fromkeys(map(str, log.bugs)))
    return replace(report, notes=notes, internal_errors=tuple(log.bugs))
