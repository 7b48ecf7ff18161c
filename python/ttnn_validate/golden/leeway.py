"""Which other discrete results are as good as a given one, because only noise tells them apart."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from ..dialect.traits import traits_of
from ..host.exact import EXACT, Array, Ints
from ..host.interpreter import Interpreter
from ..host.node import Node
from ..host.ops.reduction import as_rows
from ..host.semantics import OpRole
from ..model.accuracy import Score, Tolerance
from .metrics import compare, compare_choices, rank_alike

_LOGIT_ROUNDING = 2.0**-5
"""The error of a router's own matmul, as a share of its largest logit."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """What a tensor of indices was chosen from, so that a tie can be told from a mistake."""

    table: Array
    """The values that were ranked. Those that compete with each other form one row."""
    rows: Array
    """For each index, the row that it points into."""
    slack: float
    """Values that are no further apart than this tie."""

    def admits(self, actual: Array, golden: Array) -> Array:
        """For each element, whether the two are equal or equally good."""
        tied = rank_alike(
            actual.astype(np.int64), golden.astype(np.int64), table=self.table, rows=self.rows, slack=self.slack
        )
        return np.asarray(tied | (actual == golden))

    def score(self, actual: Array, golden: Array, tolerance: Tolerance) -> Score:
        return compare_choices(actual, golden, table=self.table, rows=self.rows, tolerance=tolerance, slack=self.slack)

    def moved(self, move: Callable[[Array], Array]) -> Ranking:
        return replace(self, rows=move(self.rows).clip(0, len(self.table) - 1))


@dataclass(frozen=True, slots=True)
class Band:
    """For each result of a comparison or a rounding, the least and the most that noise could make it."""

    low: Array
    high: Array

    def admits(self, actual: Array, golden: Array) -> Array:
        """For each element, whether the two are equal or equally good."""
        is_inside = (np.minimum(actual, golden) >= self.low) & (np.maximum(actual, golden) <= self.high)
        return np.asarray(is_inside | (actual == golden))

    def score(self, actual: Array, golden: Array, tolerance: Tolerance) -> Score:
        flipped = self.admits(actual, golden) & (actual != golden)
        if not flipped.any():
            return compare(actual, golden, tolerance)
        score = compare(np.where(flipped, golden, actual), golden, tolerance)
        remark = f"{np.count_nonzero(flipped):,} of {golden.size:,} elements differ, all within noise of a step"
        return replace(score, remark=remark) if score.passed else score

    def moved(self, move: Callable[[Array], Array]) -> Band:
        return Band(move(self.low), move(self.high))


Leeway = Ranking | Band


def ranking_of(interpreter: Interpreter, node: Node, operands: Sequence[Any], slack: float) -> Ranking | None:
    """How an op that ranks chose its indices from these operands. Values tie if they are `slack` apart."""
    keywords = interpreter.call(node).keywords
    along = partial(_along_axis, shape=interpreter.graph.types[node.outputs[0]].shape)
    name = node.op.name.partition(".")[2]
    values = operands[0]
    if not values.size or not values.ndim:
        return None
    if name == "topk_router_gpt":
        activations, weight, bias = operands[:3]
        logits = EXACT.matmul(activations, weight) + bias
        return along(logits, axis=-1, slack=float(np.abs(logits).max()) * _LOGIT_ROUNDING)
    if name == "argmax":
        return along(as_rows(values, keywords.get("dim", keywords.get("dim_arg"))), axis=-1, slack=slack)
    if name == "max_pool2d_with_indices":
        batch = keywords.get("batch_size") or len(values)
        return along(values.reshape(batch, -1, values.shape[-1]), axis=1, slack=slack)
    return along(values, axis=keywords.get("dim", -1), slack=slack)


def band_of(interpreter: Interpreter, node: Node, operands: Sequence[Any], slack: Array) -> Band | None:
    """The results that an op gives if each element of its first operand may be off by `slack`.

    None unless the op works element by element.
    """
    traits = traits_of(node.op.name)
    if not (traits.gives_truth or traits.rounds or node.role is OpRole.STORE):
        return None
    first, *others = operands
    low = first - slack
    high = first + slack
    probes = [first, low, high]
    if traits.gives_truth and others:
        # A test for equality changes in between.
        probes.append(np.clip(others[0], low, high))
    results = [interpreter.evaluate(node, [probe, *others])[0] for probe in probes]
    return Band(reduce(np.minimum, results), reduce(np.maximum, results))


def leeway_after_move(leeway: Leeway, interpreter: Interpreter, node: Node) -> Leeway | None:
    """The leeway of the node's result, given that of its operand. None unless the node only moves the elements."""
    if node.role not in (OpRole.MOVE, OpRole.STORE) or len(node.outputs) != 1:
        return None
    shape = interpreter.graph.types[node.outputs[0]].shape
    call = interpreter.call(node)
    if call.semantics.collective or len(call.operands) != 1:
        return None

    def move(array: Array) -> Array:
        moved = array if node.role is OpRole.STORE else np.asarray(call.semantics.function(array, **call.keywords))
        return moved.reshape(shape) if moved.size == math.prod(shape) else np.broadcast_to(moved, shape)

    return leeway.moved(move)


def _along_axis(values: Array, *, axis: int, shape: Ints, slack: float) -> Ranking:
    """The ranking for indices of this shape, which were chosen along one axis of the values."""
    ranked = np.moveaxis(values, axis, -1)
    table = ranked.reshape(-1, ranked.shape[-1])
    row_numbers = np.expand_dims(np.arange(len(table)).reshape(ranked.shape[:-1]), axis)
    indices_in_a_row = math.prod(shape) // len(table)
    rows = np.repeat(row_numbers, indices_in_a_row, axis).reshape(shape)
    return Ranking(table, rows, slack)
