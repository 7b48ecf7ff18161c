"""Scores indices that were chosen by rank. Where two candidates are closer than rounding, either index is right."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..dialect.traits import traits_of
from ..host.calls import HostCall
from ..host.exact import EXACT, Array, Ints
from ..host.node import Node
from ..host.ops.reduction import as_rows
from ..host.semantics import OpRole
from ..model.accuracy import Score, Tolerance
from .metrics import compare, compare_choices

_LOGIT_ROUNDING = 2.0**-5
"""The error of a router's own matmul, as a share of its largest logit."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """What a tensor of indices was chosen from, so that a tie can be told from a mistake."""

    table: Array
    """The exact values that were ranked. Those that compete with each other form one row."""
    rows: Array
    """For each index, the row that it points into."""
    slack: float
    """Values that are no further apart than this tie."""

    def score(self, actual: Array, golden: Array, tolerance: Tolerance) -> Score:
        return compare_choices(actual, golden, table=self.table, rows=self.rows, tolerance=tolerance, slack=self.slack)


def ranking_of(
    node: Node, call: HostCall, *, exact: Sequence[Any], actual: Sequence[Any], shape: Ints, tolerance: Tolerance
) -> dict[int, Ranking]:
    """How the node chose its indices, by the position of the result that holds them. Empty if it ranks nothing.

    `exact` and `actual` are the two versions of its operands, and `shape` is that of its results.
    """
    position = traits_of(node.op.name).ranked_result
    if position is None:
        return {}
    name = node.op.name.partition(".")[2]
    if name == "topk_router_gpt":
        activations, weight, bias = exact[:3]
        logits = EXACT.matmul(activations, weight) + bias
        slack = float(np.abs(logits).max()) * _LOGIT_ROUNDING
        return {position: _along_axis(logits, axis=-1, shape=shape, slack=slack)}
    if not exact[0].size:
        return {}

    values = exact[0]
    operand_score = compare(actual[0], values, tolerance)
    # Each of two candidates may be off by the operand's error. An operand that is wrong excuses nothing.
    slack = 2 * operand_score.max_error if operand_score.passed else 0.0
    if name == "argmax":
        rows = as_rows(values, call.keywords.get("dim"))
        return {position: _along_axis(rows, axis=-1, shape=shape, slack=slack)}
    if name == "max_pool2d_with_indices":
        pixels = values.reshape(call.keywords["batch_size"], -1, values.shape[-1])
        return {position: _along_axis(pixels, axis=1, shape=shape, slack=slack)}
    return {position: _along_axis(values, axis=call.keywords.get("dim", -1), shape=shape, slack=slack)}


def ranking_after_move(ranking: Ranking, node: Node, *, call: HostCall, shape: Ints) -> Ranking | None:
    """The ranking of the node's result, given that of its operand. None unless the node only moves the indices."""
    if node.role is OpRole.STORE:
        return ranking
    if node.role is not OpRole.MOVE or call.semantics.collective:
        return None
    if len(call.operands) != 1 or len(node.outputs) != 1:
        return None
    rows = call.semantics.function(ranking.rows, **call.keywords)
    last_row = len(ranking.table) - 1
    return replace(ranking, rows=rows.reshape(shape).clip(0, last_row))


def _along_axis(values: Array, *, axis: int, shape: Ints, slack: float) -> Ranking:
    """The ranking for indices of this shape, which were chosen along one axis of the values."""
    ranked = np.moveaxis(values, axis, -1)
    table = ranked.reshape(-1, ranked.shape[-1])
    row_numbers = np.expand_dims(np.arange(len(table)).reshape(ranked.shape[:-1]), axis)
    indices_in_a_row = math.prod(shape) // len(table)
    rows = np.repeat(row_numbers, indices_in_a_row, axis).reshape(shape)
    return Ranking(table, rows, slack)
