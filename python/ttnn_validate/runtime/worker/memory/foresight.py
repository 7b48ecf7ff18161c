"""Says what the simplest steps do to memory without capturing them. Most steps of a graph are of these kinds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ....device.live.blanks import Blanks
from ....device.live.events import Allocate, Event, Free
from ....model.schedule import DEALLOCATE, Step
from ..executor import Executor
from ..values import Storage


class Foresight:
    """Knows deallocates, steps that call nothing, and calls that were seen to make only a view or only their result."""

    def __init__(self, blanks: Blanks) -> None:
        self._blanks = blanks
        self._sizes: dict[Hashable, int] = {}
        """For each such call, the bytes in a bank that it allocates."""

        # These are about the step that is running.
        self._key: Hashable = None
        self._deallocated: Storage | None = None

    def knows(self, executor: Executor, step: Step) -> bool:
        """Call it just before the step runs."""
        self._key = None
        self._deallocated = None
        values = executor.values
        if step.op.name == DEALLOCATE:
            self._deallocated = values.storages.get(step.operands[0])
            return True
        plan = executor.plan(step.op)
        if step.stale or not plan.runnable or plan.unchecked or not all(map(values.is_as_declared, step.operands)):
            return False
        if plan.expression is None:
            return True
        self._key = (plan, *[self._blanks.describe(values.handles[slot]) for slot in step.operands])
        return self._key in self._sizes

    def events(self, executor: Executor, step: Step) -> list[Event]:
        """For a step that it knows, and that has just run."""
        if self._deallocated and not self._deallocated.slots:
            return [Free(self._deallocated.buffer, self._deallocated.address)]
        size = self._sizes.get(self._key)
        if not size or executor.failure_at(step):
            return []
        result = executor.values.storages[step.results[0]]
        return [Allocate(result.buffer, result.address, size)]

    def learn(self, executor: Executor, step: Step, events: Sequence[Event]) -> None:
        """For a step that was captured."""
        if self._key is None or executor.failure_at(step):
            return
        result = executor.values.storages.get(step.results[0]) if step.results else None
        match events:
            case [] | [Allocate(size=0)]:
                self._sizes[self._key] = 0
            case [Allocate(buffer, address, size)] if result and (result.buffer, result.address) == (buffer, address):
                self._sizes[self._key] = size
