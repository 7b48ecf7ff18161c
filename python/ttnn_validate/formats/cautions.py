"""Says when the inputs are too poor to choose formats by. What passes on them may fail on real ones."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from ..golden.inputs import Inputs
from ..host.exact import Array
from ..model.wording import counted, some_of
from .names import argument_name
from .weights import Weight, marked_as_weights

_ENOUGH_ROWS = 128
_ENOUGH_ELEMENTS = 256
_FEWEST_TO_TELL = 32
"""Fewer elements cannot be told from noise."""
_MOST_LOOKED_AT = 4096
_KOLMOGOROV_LIMIT = 2.2
"""A true sample of a distribution exceeds this once in some ten thousand times."""
_CORRELATION_LIMIT = 4.0
"""In standard deviations, and as rare."""


def input_warnings(inputs: Inputs, weights: Sequence[Weight], *, title: str) -> Iterator[str]:
    """`title` is what to call these inputs."""
    graph = inputs.graph
    missing = [position for position in range(len(graph.arguments)) if position not in inputs.given]
    if missing:
        which = f"{len(missing):,} of {counted(len(graph.arguments), 'argument')} ({_named(inputs, missing)})"
        yield f"{title} are made up for {which}, so these formats say little about the real model"

    given = {position: inputs.given[position].load() for position in _data_positions(inputs, weights)}
    noise = [position for position, array in given.items() if _looks_random(array)]
    if noise:
        yield f"{title} look made up ({_named(inputs, noise)} could be noise); real ones may need other formats"
    elif given and all(array.size > 1 and array.min() == array.max() for array in given.values()):
        yield f"{title} look made up (each is one number throughout); real ones may need other formats"

    rows = statistics.median_low(_rows(inputs, weight) for weight in weights)
    elements = sum(graph.types[value].volume for value in graph.outputs)
    if rows < _ENOUGH_ROWS:
        yield f"{title} are too few: a typical weight meets {counted(rows, 'row')}; give {_ENOUGH_ROWS} or more"
    elif elements < _ENOUGH_ELEMENTS:
        yield f"{title} are too few: outputs of {counted(elements, 'element')} can pass by chance"


def are_the_same(first: Inputs, second: Inputs, weights: Sequence[Weight]) -> bool:
    """Whether two sets of inputs to one model hold the same data."""
    if len(first.graph.arguments) != len(second.graph.arguments) or first.given.keys() != second.given.keys():
        return False
    positions = _data_positions(first, weights)
    return all(np.array_equal(first.given[position].load(), second.given[position].load()) for position in positions)


def _data_positions(inputs: Inputs, weights: Sequence[Weight]) -> list[int]:
    """The given arguments that are no part of the model."""
    graph = inputs.graph
    of_the_model = marked_as_weights(graph)
    if not of_the_model:
        # Of the others, a bias or a norm's factors cannot be told from an input, except by having one axis.
        behind = graph.ancestors(use.source for weight in weights for use in weight.uses)
        of_the_model = {value for node in behind for value in node.outputs}
        of_the_model.update(value for value in graph.arguments if len(graph.types[value].shape) == 1)
    return [position for position in inputs.given if graph.arguments[position] not in of_the_model]


def _named(inputs: Inputs, positions: Sequence[int]) -> str:
    graph = inputs.graph
    return some_of(argument_name(graph.producers[graph.arguments[at]].op) or f"arg{at}" for at in positions)


def _rows(inputs: Inputs, weight: Weight) -> int:
    """The tokens, pixels or samples that are multiplied by the weight."""
    return sum(math.prod(inputs.graph.types[use.node.outputs[0]].shape[:-1]) for use in weight.uses)


def _looks_random(array: Array) -> bool:
    """Whether it could come from `randn`, `rand` or `randint`: so distributed, and with unrelated neighbours."""
    values = np.asarray(array.flat[:_MOST_LOOKED_AT], np.float64)
    if values.size < _FEWEST_TO_TELL or not np.isfinite(values).all() or np.unique(values).size < _FEWEST_TO_TELL / 2:
        return False
    deviations = values - values.mean()
    correlation = deviations[1:] @ deviations[:-1] / (deviations @ deviations)
    if abs(correlation) * math.sqrt(values.size) > _CORRELATION_LIMIT:
        return False
    ordered = np.sort(values)
    uniform = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    normal = np.array([statistics.NormalDist().cdf(value) for value in ordered])
    # Equal values share the middle of their ranks.
    ranks = (np.searchsorted(ordered, ordered, "left") + np.searchsorted(ordered, ordered, "right")) / 2 / values.size
    distance = min(np.abs(shares - ranks).max() for shares in (uniform, normal))
    return bool(distance * math.sqrt(values.size) < _KOLMOGOROV_LIMIT)
