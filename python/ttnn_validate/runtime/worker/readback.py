"""Gives a run its real inputs, and reads values back from the device. It runs in the worker."""

from __future__ import annotations

from ...device.calls import Expression
from ...device.live.elements import read_elements
from ...device.tensors import tensor_of
from ...model.schedule import Schedule, Step
from ..tensor_io import Elements, TensorIO
from .executor import Executor, Observer


class Readback(Observer):
    """Carries out a `TensorIO`."""

    def __init__(self, schedule: Schedule, tensor_io: TensorIO) -> None:
        self._wanted = tensor_io.wanted
        self.readings: dict[int, tuple[Elements, ...]] = {}
        """By step. A step that failed has none, and nor has one after it, since a stand-in's elements mean nothing."""
        self.overrides: dict[int, Expression] = {}
        """By step, the calls that make its results from the given elements."""
        for index, results in tensor_io.results.items():
            given = zip(schedule.steps[index].results, results, strict=True)
            self.overrides[index] = [tensor_of(elements.array(), schedule.tensor(slot)) for slot, elements in given]

    def after(self, executor: Executor, step: Step) -> None:
        handles = [executor.values.handles[slot] for slot in self._wanted.get(step.index, ())]
        if not handles or any(handle is None for handle in handles):
            return
        if not any(failure.spoils_results for failure in executor.failures):
            self.readings[step.index] = tuple(Elements.of(read_elements(handle)) for handle in handles)
