"""Finds the tensors that a function makes on the device, and neither frees nor returns."""

from __future__ import annotations

from collections.abc import Iterator

from ....model.failure import Failure, Kind
from ....model.schedule import ARGUMENT, RETURN, Step
from ....model.types import Buffer
from ....model.wording import size
from ..executor import Executor, Observer


class LeakCheck(Observer):
    """Looks at the allocator each time that an entry function returns."""

    def after(self, executor: Executor, step: Step) -> None:
        if step.op.name == RETURN:
            executor.failures.extend(_leaks(executor, step))
            executor.failures.sort(key=lambda failure: failure.step)


def _leaks(executor: Executor, end: Step) -> Iterator[Failure]:
    schedule = executor.schedule

    def is_meant_to_stay(slot: int) -> bool:
        """Results and arguments are the caller's to free, and cached constants are kept on purpose."""
        is_argument = schedule.producer(slot).op.name == ARGUMENT
        return slot in end.operands or is_argument or slot in schedule.retained

    for pool in executor.pools():
        for block in pool.blocks:
            # A block without slots is the program cache's.
            if not block.slots or any(is_meant_to_stay(slot) for slot in block.slots):
                continue
            held = size(block.size * pool.banks) if pool.buffer is Buffer.DRAM else f"{size(block.size)} per core"
            message = f"{held} of {pool.buffer.name} is still allocated when @{end.function} returns"
            # Each view keeps the buffer, so each needs a deallocate.
            for slot in block.slots:
                maker = schedule.producer(slot)
                yield Failure(maker.index, message, Kind.MEMORY_LEAK, position=maker.results.index(slot))
