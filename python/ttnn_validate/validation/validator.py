"""The public way in."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..model.debugging import start_debug_log_if_asked
from ..model.report import Report
from .engine import Engine
from .inputs.sources import as_source
from .options import Options


class Validator:
    """Keeps TT-NN running from one validation to the next, until its `with` block ends.

    Threads that share one take turns. In a forked child, it starts a TT-NN of its own.
    """

    def __init__(self) -> None:
        self._engines: dict[int, tuple[threading.RLock, Engine]] = {}
        """By process. A child must touch neither its parent's worker nor a lock that was held as it was forked."""

    def __enter__(self) -> Validator:
        return self

    def __exit__(self, *_: object) -> None:
        with self._engine() as engine:
            engine.close()

    def validate(
        self,
        graph: Any,
        options: Options | None = None,
        *,
        progress: Callable[[int, int], None] | None = None,
        **changes: Any,
    ) -> Report:
        """As the function `validate`. `progress` is told now and then how many steps of how many are done."""
        source = as_source(graph)
        options = replace(options or Options(), **changes)
        start_debug_log_if_asked()
        with self._engine() as engine:
            return engine.validate_source(source, options, progress)

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        lock, engine = self._engines.setdefault(os.getpid(), (threading.RLock(), Engine()))
        with lock:
            yield engine


def validate(graph: Any, options: Options | None = None, **changes: Any) -> Report:
    """Check a graph: a path, MLIR text, the bytes of a file, or a module of any MLIR bindings.

    Keywords set fields of `Options`. Input that cannot be checked gives a report whose verdict is `invalid`.
    """
    with Validator() as validator:
        return validator.validate(graph, options, **changes)
