"""The choices that the reference makes. Even exact runs part at a tie, or where a constant was rounded."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

import numpy as np

from ..dialect.traits import traits_of
from ..host.dataflow import Dataflow
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live
from ..host.mesh import PerChip
from ..host.node import Node
from ..host.semantics import OpRole
from .inputs import Inputs

_SAMPLES = 512
_MOST_CANDIDATES = 3


def chosen_value(graph: Dataflow, node: Node) -> int | None:
    """The node's result that is discrete, and that its operands' noise can flip."""
    traits = traits_of(node.op.name)
    if traits.ranked_result is not None:
        return node.outputs[traits.ranked_result] if traits.ranked_result < len(node.outputs) else None
    if len(node.outputs) != 1 or not any(graph.types[value].dtype.is_float for value in graph.operands(node)):
        return None
    (value,) = node.outputs
    is_discrete = traits.gives_truth or traits.rounds or not graph.types[value].dtype.is_float
    return value if is_discrete else None


class ReferenceChoices:
    """Finds, by their content, the reference's choices that a value of the lowered graph may stand for."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def resembling(self, exact: Array) -> list[Array]:
        """A few of the same size, those that agree most with `exact` first."""
        positions = np.linspace(0, exact.size - 1, min(exact.size, _SAMPLES)).astype(np.int64)
        sample = exact.flat[positions]
        candidates = self._by_size.get(exact.size, [])
        ranked = sorted(candidates, key=lambda array: np.count_nonzero(array.flat[positions] != sample))
        return ranked[:_MOST_CANDIDATES]

    @cached_property
    def _by_size(self) -> dict[int, list[Array]]:
        """The reference is run for these when the first choice is met, so a graph without any pays nothing."""
        reference = self._inputs.reference
        assert reference
        wanted = _choices_and_their_moves(reference)
        interpreter = Interpreter(reference)
        live: Live[Array] = Live(reference, reference.on_demand(reference.producers[value] for value in wanted))
        sizes = {self._inputs.graph.types[value].volume for value in _choices_and_their_moves(self._inputs.graph)}
        found: dict[int, list[Array]] = {}
        for node in live:
            operands = [self._inputs.for_reference(node.outputs[0])] if node.is_argument else live.inputs(node)
            if operands is None:
                continue
            # The comparison reports an op that cannot be evaluated.
            with suppress(NotComputable):
                live.values.update(zip(node.outputs, interpreter.evaluate(node, operands), strict=False))
            for value in node.outputs:
                array = live.values.get(value)
                if value in wanted and array is not None and array.size in sizes and not isinstance(array, PerChip):
                    found.setdefault(array.size, []).append(array)
        return found


def _choices_and_their_moves(graph: Dataflow) -> dict[int, None]:
    """In execution order. A sort that is sliced may be a top-k in the other graph."""
    found: dict[int, None] = {}
    for node in graph.nodes:
        chosen = chosen_value(graph, node)
        if chosen is not None:
            found[chosen] = None
        elif node.role in (OpRole.MOVE, OpRole.STORE) and node.inputs and node.inputs[0] in found:
            found.update(dict.fromkeys(node.outputs))
    return found
