"""Validates one graph after another on a warm worker. Until the cache has missed, it imports nothing heavy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING

from ..device.environment import DeviceKind
from ..model.errors import DeviceError, ValidationError
from ..model.report import Report
from ..runtime.debug_env import DebugEnv
from .options import Options
from .sources import Source

if TYPE_CHECKING:
    from ..ir.module import Module
    from ..runtime.dispatch import Runtime
    from .evaluation import Evaluator, Progress


class Engine:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._runtime: Runtime | None = None
        self._aborted = False

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        if self._runtime:
            self._runtime.close()

    def validate_source(self, source: Source, options: Options, progress: Progress | None = None) -> Report:
        from .cache import ReportCache

        try:
            data = source.read()
            cache = ReportCache(data, options)
            if (cached := cache.load()) is not None:
                return replace(cached, file=source.name)

            def run(evaluator: Evaluator) -> Report:
                from .pipeline import validate_bytes

                report = validate_bytes(source.name, data, evaluator)
                if evaluator.repeatable and report.error is None:
                    cache.store(report)
                return report

            return self._with_evaluator(options, progress, run)
        except ValidationError as error:
            return Report.invalid(source.name, error)

    def validate_module(self, name: str, module: Module, options: Options) -> Report:
        """For the pass, which has parsed it already."""

        def run(evaluator: Evaluator) -> Report:
            from .graph import Graph
            from .pipeline import validate_graph

            return validate_graph(name, Graph.of_module(module), evaluator)

        try:
            return self._with_evaluator(options, None, run)
        except ValidationError as error:
            return Report.invalid(name, error)

    def _with_evaluator(
        self, options: Options, progress: Progress | None, run: Callable[[Evaluator], Report]
    ) -> Report:
        from ..runtime.dispatch import Runtime

        self._runtime = self._runtime or Runtime()
        if self._aborted:
            raise DeviceError("the run was interrupted")
        with DebugEnv.for_device(DeviceKind(options.device)).applied():
            # The worker imports TT-NN while this process imports MLIR and parses.
            self._runtime.start()
            from .evaluation import Evaluator

            return run(Evaluator(self._runtime, options, progress))

    def abort(self) -> None:
        """From any thread."""
        self._aborted = True
        if self._runtime:
            self._runtime.abort()
