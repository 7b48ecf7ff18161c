"""Says what the simplest steps do to memory without capturing them. Most steps of a graph are of these kinds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ....device.live.blanks import Blanks
from ....device.live.events import Allocate, Event, Free
from ....device.plan import Plan
from ....model.schedule import DEALLOCATE, Step
from ..executor import Executor
from ..values import Storage


class Foresight:
    """Knows deallocates, steps that call nothing, and calls that were seen to make only a view or only their result."""

    def __init__(self, blanks: Blanks) -> None:
        self._blanks = blanks
        self._sizes: dict[Hashable, int] = {}
        """For each such call, the bytes in a bank that it allocates."""
        self._simple_plans: set[Plan] = set()
        """Those of such calls. The operands of any other need not be described."""

        # These are about the step that is running.
        self._key: Hashable = None
        self._deallocated: Storage | None = None

    def knows(self, executor: Executor, step: Step) -> bool:
        """Call it just before the step runs."""
        self._key = None
        self._deallocated = None
        if step.op.name == DEALLOCATE:
            self._deallocated = executor.values.storages.get(step.operands[0])
            return True
        plan = executor.plan(step.op)
        if plan.expression is None:
            return _is_ordinary(executor, step, plan)
        if plan not in self._simple_plans:
            return False
        self.look_on(executor, step)
        return self._key in self._sizes

    def look_on(self, executor: Executor, step: Step) -> None:
        """Call it just before a step that is to be captured, and `learn` just after."""
        plan = executor.plan(step.op)
        self._key = None
        if plan.expression is not None and _is_ordinary(executor, step, plan):
            self._key = (plan, *[self._blanks.describe(executor.values.handles[slot]) for slot in step.operands])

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
            case _:
                return
        self._simple_plans.add(executor.plan(step.op))


def _is_ordinary(executor: Executor, step: Step, plan: Plan) -> bool:
    if step.stale or not plan.runnable or plan.unchecked:
        return False
    return all(map(executor.values.is_as_declared, step.operands))
