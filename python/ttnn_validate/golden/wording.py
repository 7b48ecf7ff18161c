"""The values of one function and their scores, in words."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.accuracy import NO_OUTPUT, OUTPUT_NUMBERS, Score, output_name
from ..model.prose import Prose
from .measurement import Measurement
from .metrics import describe
from .rows import rows_in_words


def figures(score: Score) -> str:
    """A failing score, with the reason."""
    return f"{describe(score)} ({score.remark})"


class Words:
    """Names the values of one function."""

    def __init__(self, measurement: Measurement, labels: Sequence[str]) -> None:
        """`labels` are what the model calls the function's results."""
        self._measurement = measurement
        self._graph = measurement.graph
        self._labels = labels

    def label(self, index: int) -> str | None:
        """What the model calls an output."""
        position = self._graph.output_argument(index)
        if position is None:
            name = self._labels[index] if index < len(self._labels) else None
        else:
            name = self._graph.producers[self._graph.arguments[position]].op.attributes.get("ttir.name")
        return name if name and isinstance(name, str) else None

    def output(self, index: int) -> str:
        numbers = self._graph.entry.function.attributes.get(OUTPUT_NUMBERS)
        number = numbers[index] if isinstance(numbers, tuple) and index < len(numbers) else index
        if number == NO_OUTPUT:
            return f"the {self.label(index)}"
        return output_name(number, self._graph.output_argument(index), self.label(index))

    def value(self, value: int) -> str:
        if value in self._graph.outputs:
            return self.output(self._graph.outputs.index(value))
        return Prose("the result of ", self._graph.producers[value].op.place.prose)

    def rows(self, value: int | None) -> list[str]:
        """A note that only some rows of an output are wrong, if that is so."""
        facts = None if value is None else self._measurement.outputs.get(value)
        if value is None or facts is None or not facts.wrong_rows:
            return []
        return [f"in {self.value(value)}, {rows_in_words(facts.wrong_rows, self._graph.types[value].shape[0])}"]
