"""Gives a run its real inputs, and reads values back from the device. It runs in the worker."""

from __future__ import annotations

from ...device.calls import Expression
from ...device.live.elements import read_elements
from ...device.tensors import tensor_of
from ...model.failure import Kind, Severity
from ...model.schedule import Schedule, Step
from ..tensor_io import Elements, TensorIO
from .executor import Executor, Observer


class Readback(Observer):
    def __init__(self, schedule: Schedule, exchange: TensorIO) -> None:
        self._wanted = exchange.wanted
        self.readings: dict[int, tuple[Elements, ...]] = {}
        """By step. A step that failed has none, and nor has one after it, since a stand-in's elements mean nothing."""
        self.overrides: dict[int, Expression] = {
            index: [
                tensor_of(elements.array(), schedule.tensor(slot))
                for slot, elements in zip(schedule.steps[index].results, results, strict=True)
            ]
            for index, results in exchange.results.items()
        }

    def after(self, executor: Executor, step: Step) -> None:
        handles = [executor.values.handles[slot] for slot in self._wanted.get(step.index, ())]
        sound = all(f.severity is Severity.WARNING and f.kind is not Kind.UNCHECKED for f in executor.failures)
        if handles and sound and all(handle is not None for handle in handles):
            self.readings[step.index] = tuple(Elements.of(read_elements(handle)) for handle in handles)
