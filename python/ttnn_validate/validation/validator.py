"""The public way in."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..model.report import Report
from .engine import Engine
from .options import Options
from .sources import as_source


class Validator:
    """Keeps TT-NN running from one validation to the next, until its `with` block ends. For one thread at a time."""

    def __init__(self) -> None:
        self._engine = Engine()

    def __enter__(self) -> Validator:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def validate(self, graph: Any, options: Options | None = None, **changes: Any) -> Report:
        """As the function `validate`."""
        return self._engine.validate_source(as_source(graph), replace(options or Options(), **changes))


def validate(graph: Any, options: Options | None = None, **changes: Any) -> Report:
    """Check a graph: a path, MLIR text, the bytes of a file, or a module of any MLIR bindings.

    Keywords set fields of `Options`. Input that cannot be checked gives a report whose verdict is `invalid`.
    """
    with Validator() as validator:
        return validator.validate(graph, options, **changes)
