"""Indices chosen by rank. Where two candidates are equal, or closer than rounding, either index is right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..host.calls import HostCall
from ..host.dataflow import Node
from ..host.exact import EXACT, Array, Ints
from ..host.ops.reduction import as_rows
from ..host.semantics import OpRole
from ..model.accuracy import Score, Tolerance
from .metrics import compare, compare_choices

RANKING_OPS = frozenset({"argmax", "max_pool2d_with_indices", "sort", "topk", "topk_router_gpt"})
_LOGIT_ROUNDING = 2.0**-5
"""Of the largest logit of a router, which ranks the results of a matmul of its own."""


@dataclass(frozen=True, slots=True)
class Ranking:
    table: Array
    """The exact values that were ranked, one row for each contest."""
    rows: Array
    """For each index, its contest."""
    slack: float

    def score(self, actual: Array, golden: Array, tolerance: Tolerance) -> Score:
        return compare_choices(actual, golden, self.table, self.rows, tolerance, self.slack)


def ranking_of(
    node: Node, call: HostCall, exact: Sequence[Any], actual: Sequence[Any], shape: Ints, tolerance: Tolerance
) -> tuple[int, Ranking] | None:
    """Which of the node's results holds indices, and how they were chosen. `shape` is that of its results."""
    name, keywords = node.op.name.partition(".")[2], call.keywords
    if name == "topk_router_gpt":
        logits = EXACT.matmul(exact[0], exact[1]) + exact[2]
        return 0, _along(logits, -1, shape, float(np.abs(logits).max()) * _LOGIT_ROUNDING)
    if name not in RANKING_OPS or not exact[0].size:
        return None
    x, operand = exact[0], compare(actual[0], exact[0], tolerance)
    # An operand that is wrong excuses nothing.
    slack = 2 * operand.max_error if operand.passed else 0.0
    if name == "argmax":
        return 0, _along(as_rows(x, keywords.get("dim")), -1, shape, slack)
    if name != "max_pool2d_with_indices":
        return 1, _along(x, keywords.get("dim", -1), shape, slack)
    return 1, _along(x.reshape(keywords["batch_size"], -1, x.shape[-1]), 1, shape, slack)


def moved(ranking: Ranking, node: Node, call: HostCall, shape: Ints) -> Ranking | None:
    """The ranking of a result, if the node only moves its one operand's indices."""
    if node.role is OpRole.STORE:
        return ranking
    if node.role is not OpRole.MOVE or len(call.operands) != 1 or len(node.outputs) != 1 or call.semantics.collective:
        return None
    rows = call.semantics.function(ranking.rows, **call.keywords)
    return replace(ranking, rows=rows.reshape(shape).clip(0, len(ranking.table) - 1))


def _along(x: Array, axis: int, shape: Ints, slack: float) -> Ranking:
    ranked = np.moveaxis(x, axis, -1)
    table = ranked.reshape(-1, ranked.shape[-1])
    rows = np.expand_dims(np.arange(len(table)).reshape(ranked.shape[:-1]), axis)
    return Ranking(table, np.repeat(rows, int(np.prod(shape)) // len(table), axis).reshape(shape), slack)
