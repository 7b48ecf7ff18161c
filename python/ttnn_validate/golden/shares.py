"""Estimates how much of one value's error each op before it adds, from the errors that the run has measured.

Each value's squared error is split between its own op and its operands, and each operand's part is split again, back to
the arguments. That takes no further run, and an error that later ops average away or magnify is weighed as it arrives.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..host.exact import Array
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.accuracy import Score, Share
from ..model.location import UNKNOWN_LOCATION
from .measurement import Measurement
from .versions import Versions

_SAMPLES = 1024
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_LISTED_SHARES = 5
_SMALLEST_SHARE = 0.005
_NUMBERED_SCOPE = re.compile(r".*?\d\]?(?=[./]|$)")
"""A path up to its first part that ends in a number, as `model.layers.3` and `Block[layers.3]` do."""


class _Error(NamedTuple):
    """The RMS of a value's error."""

    relative: float
    absolute: float


_NO_ERROR = _Error(0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Attribution:
    """Where one value's error comes from. Each mapping is by value."""

    shares: Mapping[int, float]
    """The part that each value's op adds. They sum to 1, and the largest comes first."""
    gains: Mapping[int, float]
    """For each value that most of the error passes through, how many times its op magnifies its operands' errors."""


def own_share(result: Versions, ideal: Array | None, *, alone: Score, accumulated: Score) -> float:
    """The share of a result's squared error that its own op adds."""
    if not alone.rms_error or not accumulated.rms_error:
        return 0.0
    share = min(alone.rms_error / accumulated.rms_error, 1.0) ** 2
    if ideal is None or ideal is result.exact or not ideal.shape == result.exact.shape == result.actual.shape:
        return share
    # Errors that lean the same way, as those of a low fidelity do, add up faster than their squares.
    positions = (np.arange(min(ideal.size, _SAMPLES)) * _GOLDEN_RATIO % 1 * ideal.size).astype(np.int64)
    between = ideal.flat[positions].astype(np.float64)
    own = result.actual.flat[positions] - between
    inherited = between - result.exact.flat[positions]
    overlap = (own * inherited).sum() / np.square(own + inherited).sum()
    return float(np.clip(share + overlap, 0, 1)) if np.isfinite(overlap) else share


def attribute(measurement: Measurement, target: int) -> Attribution:
    graph = measurement.graph
    nodes = graph.ancestors([target])
    errors = _errors(measurement, nodes)
    passing = {target: 1.0}
    shares = {}
    gains = {}
    for node in reversed(nodes):
        operands = graph.operands(node)
        weights = _weights(node, [errors[operand] for operand in operands])
        for value in filter(passing.__contains__, node.outputs):
            measured = measurement.values.get(value)
            own = measured.own_share if measured else 0.0
            if not any(weights) and measured and measured.alone.rel_rms:
                own = 1.0
            if own:
                shares[value] = passing[value] * own
            for operand, weight in zip(operands, weights, strict=True):
                if weight and own < 1:
                    passing[operand] = passing.get(operand, 0.0) + passing[value] * (1 - own) * weight
            before = max((errors[operand].relative for operand in operands), default=0.0)
            if before and passing[value] * (1 - own) >= 0.5:
                gains[value] = errors[value].relative / before
    return Attribution(dict(sorted(shares.items(), key=lambda item: -item[1])), gains)


def shares_by_op_type(measurement: Measurement, attribution: Attribution) -> tuple[Share, ...]:
    return _grouped(measurement, attribution, lambda node: "argument" if node.is_argument else node.op.name)


def shares_by_layer(measurement: Measurement, attribution: Attribution) -> tuple[Share, ...]:
    """Ops without a location are in no layer."""
    return _grouped(measurement, attribution, _layer_of)


def _errors(measurement: Measurement, nodes: list[Node]) -> dict[int, _Error]:
    errors: dict[int, _Error] = {}
    for node in nodes:
        moved = max((errors[operand] for operand in measurement.graph.operands(node)), default=_NO_ERROR)
        for value in node.outputs:
            measured = measurement.values.get(value)
            errors[value] = _Error(measured.accumulated.rel_rms, measured.accumulated.rms_error) if measured else moved
    return errors


def _weights(node: Node, errors: list[_Error]) -> list[float]:
    """How the error that a node inherits divides among its operands. A sum passes on absolute errors."""
    traits = traits_of(node.op.name)
    is_sum = traits.adds_terms and traits.family is Family.BINARY
    is_absolute = is_sum or node.role is OpRole.MOVE
    sizes = [error.absolute if is_absolute else error.relative for error in errors]
    largest = max(sizes, default=0.0)
    if not largest:
        return sizes
    powers = [(size / largest) ** 2 for size in sizes]
    return [power / sum(powers) for power in powers]


def _grouped(measurement: Measurement, attribution: Attribution, name_of: Callable[[Node], str]) -> tuple[Share, ...]:
    totals: dict[str, float] = {}
    counts: Counter[str] = Counter()
    for value, share in attribution.shares.items():
        name = name_of(measurement.graph.producers[value])
        totals[name] = totals.get(name, 0.0) + share
        counts[name] += 1
    names = sorted((name for name in totals if name and totals[name] >= _SMALLEST_SHARE), key=lambda n: -totals[n])
    return tuple(Share(name, totals[name], counts[name]) for name in names[:_LISTED_SHARES])


def _layer_of(node: Node) -> str:
    """The numbered block that the op stands in, or else its innermost scope."""
    location = node.op.location
    name = node.op.attributes.get("ttir.name") if node.is_argument else None
    if not isinstance(name, str):
        name = location.name
    if name == UNKNOWN_LOCATION.name:
        return ""
    if name == str(location.source):
        return name
    scope = name.rpartition("/")[0] or name
    numbered = _NUMBERED_SCOPE.match(scope)
    return numbered[0] if numbered else scope
