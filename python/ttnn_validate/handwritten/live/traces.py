"""Traces, which crash a mock. The calls of a capture run inline, and executing it computes their values anew."""

from __future__ import annotations

from collections.abc import Iterable

from .contents import Content
from .effects import Effect
from .tracking import Tracked


class Traces:
    """The traces of one process, by their numbers."""

    def __init__(self) -> None:
        self._captured: dict[int, list[Effect]] = {}
        self._count = 0
        self._before: dict[Tracked, Content] | None = None

    @property
    def is_capturing(self) -> bool:
        return self._before is not None

    def begin(self, live: Iterable[Tracked]) -> int:
        if self.is_capturing:
            raise RuntimeError("a trace is being captured already")
        self._count += 1
        self._captured[self._count] = []
        self._before = {tensor: tensor.content for tensor in live}
        return self._count

    def add(self, effect: Effect) -> None:
        for tensor in (*effect.operands, *effect.results):
            tensor.is_traced = True
        self._captured[self._count].append(effect)

    def end(self) -> None:
        """On a card nothing runs during a capture, so what it wrote in place is undone."""
        for tensor, content in (self._before or {}).items():
            tensor.content = content
        self._before = None

    def execute(self, number: int) -> None:
        if number not in self._captured or self.is_capturing:
            raise RuntimeError(f"trace {number} cannot be executed: it is released, or a capture is still open")
        for effect in self._captured[number]:
            effect.apply()

    def release(self, number: int) -> None:
        self._captured.pop(number, None)
