"""Runs one function on the host with any formats for its weights, and scores only the values that decide.

What no format changes is computed once, and so is each weight in each format. A run therefore costs a fraction of a
validation, which computes and scores four versions of every value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import numpy as np

from ..dialect.traits import traits_of
from ..golden.goldens import GoldensByValue
from ..golden.inputs import Inputs
from ..golden.reference import run_exactly
from ..golden.reference_choices import chosen_value
from ..golden.scoring import made_comparable, plain_score
from ..host.chip.formats import stored
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live
from ..host.node import Node
from ..host.semantics import OpRole
from ..ir.type_builder import with_dtype
from ..model.accuracy import Score, Tolerance
from ..model.attributes import Attributes
from ..model.errors import InputError
from ..model.formats import FORMAT_NAMES
from ..model.program import Value
from ..model.types import DType
from .weights import WEIGHT_OPERAND, Rules, Use, Weight, casts_on_device

_Evaluate = Callable[[Node, list[Any]], list[Array]]


@dataclass(frozen=True, slots=True)
class Emulated:
    """One run with all of the chip's arithmetic."""

    scores: Mapping[int, Score]
    """For each of `Emulator.watched`."""
    choices_agree: bool


class Emulator:
    """Raises `InputError` if the host cannot compute the function."""

    def __init__(
        self, inputs: Inputs, goldens: GoldensByValue, weights: Sequence[Weight], *, rules: Rules, tolerance: Tolerance
    ) -> None:
        self.graph = graph = inputs.graph
        self.weights = weights
        self.tolerance = tolerance
        self._rules = rules
        self._interpreter = Interpreter(graph)
        self._uses = {use.node: use for weight in weights for use in weight.uses}
        self._variants = {
            (node, dtype): _in_format(use, dtype) for node, use in self._uses.items() for dtype in FORMAT_NAMES
        }

        deciding = [value for value, found in goldens.items() if not all(golden.only_locates for golden in found)]
        self.judged = list(dict.fromkeys([*graph.outputs, *deciding]))
        """The values that fail a validation if they miss the tolerance."""
        self._order = list(graph.on_demand(graph.producers[value] for value in self.judged))
        self._varying = self._reached_from(list(self._uses))
        self.watched = list(dict.fromkeys([*self.judged, *self._operands_of_choices()]))
        """Those, and the values from which choices are made. A choice shows no error until it flips."""

        self._exact: dict[int, Array] = {}
        self._fixed: dict[int, Array] = {}
        """The emulated values that no format changes."""
        self._rounded: dict[tuple[int, DType], Array] = {}
        with np.errstate(all="ignore"):
            self._compute_once(inputs)
            self._goldens = {value: found[0] for value, found in goldens.items() if value in self.judged}
            self._expected = {**self._exact, **self._outputs_of_reference(inputs)}

    def emulate(self, formats: Sequence[DType]) -> Emulated:
        """With one format for each weight."""
        by_node = {use.node: dtype for weight, dtype in zip(self.weights, formats, strict=True) for use in weight.uses}
        agreements = [1.0]

        def evaluate(node: Node, operands: list[Any]) -> list[Array]:
            if node in by_node:
                return self._multiply(node, by_node[node], operands)
            results = self._evaluate(node, operands, emulated=True)
            chosen = chosen_value(self.graph, node)
            if chosen is None or not self._are_within_tolerance(node, operands):
                return results
            # A validation goes on with the golden's choices here too.
            agreements.append(float(np.mean(results[node.outputs.index(chosen)] == self._exact[chosen])))
            return self._with_exact_choices(node, results)

        values = {**self._fixed, **self._run(self._varying, self._fixed, evaluate)}
        scores = {value: self._against_golden(value, values[value]) for value in self.watched}
        return Emulated(scores, choices_agree=not min(agreements) < self.tolerance.min_agreement)

    def probe(self, weight: Weight, dtype: DType) -> dict[int, Score]:
        """What this format of one weight does to the watched values that it reaches, if all other ops are exact."""
        own = [use.node for use in weight.uses]

        def evaluate(node: Node, operands: list[Any]) -> list[Array]:
            if node in own:
                return self._multiply(node, dtype, operands)
            return self._with_exact_choices(node, self._evaluate(node, operands, emulated=False))

        values = self._run(self._reached_from(own), self._exact, evaluate)
        return {value: plain_score(array, self._exact[value], self.tolerance) for value, array in values.items()}

    def own_error(self, weight: Weight, dtype: DType) -> float:
        """The sum of the squared relative RMS errors that its ops make on exact operands."""
        total = 0.0
        for use in weight.uses:
            if use.node.outputs[0] in self._exact:
                with np.errstate(all="ignore"):
                    results = self._multiply(use.node, dtype, [self._exact.get(value) for value in use.node.inputs])
                total += plain_score(results[0], self._exact[use.node.outputs[0]], self.tolerance).rel_rms ** 2
        return total

    def _reached_from(self, sources: Sequence[Node]) -> list[Node]:
        """These nodes and all that depend on them, in order, as far as a judged value needs them."""
        starts = set(sources)
        changed: set[int] = set()
        reached = []
        for node in self._order:
            if node in starts or not changed.isdisjoint(node.inputs):
                changed.update(node.outputs)
                reached.append(node)
        return reached

    def _operands_of_choices(self) -> Iterator[int]:
        """Of every ranking, and of any other choice that is a result as it stands."""
        graph = self.graph
        for node in self._varying:
            chosen = chosen_value(graph, node)
            if chosen is None:
                continue
            ranks = traits_of(node.op.name).ranked_result is not None
            if ranks or all(later.role is not OpRole.COMPUTE for later in self._reached_from([node])[1:]):
                yield from (value for value in graph.operands(node) if graph.types[value].dtype.is_float)

    def _compute_once(self, inputs: Inputs) -> None:
        """Fills in the exact values, the fixed ones and the rounded weights."""
        varying = set(self._varying)
        sources = {use.source: use for use in self._uses.values()}
        read = {value for node in varying for value in self.graph.operands(node)}
        read_as_they_are = {value for node in varying for value in self._operands_but_weight(node)}
        live: Live[tuple[Any, Any]] = Live(self.graph, self._order)
        for node in live:
            if node.is_argument:
                given = inputs.exact(node.outputs[0])
                pairs = [(given, given)]
            else:
                pairs = [live.values.get(value, (None, None)) for value in node.inputs]
            exact = self._evaluate(node, [pair[0] for pair in pairs], emulated=False)
            emulated: Sequence[Array | None] = [None] * len(exact)
            if node not in varying:
                emulated = self._evaluate(node, [pair[1] for pair in pairs], emulated=True)
            for value, exact_array, array in zip(node.outputs, exact, emulated, strict=True):
                live.values[value] = exact_array, array
                if node in varying or value in read or value in self.watched:
                    self._exact[value] = exact_array
                if array is not None and (value in read_as_they_are or value in self.watched):
                    self._fixed[value] = array
                if array is not None and value in sources:
                    self._round(value, exact_array if self._rules.direct else array)

    def _operands_but_weight(self, node: Node) -> list[int]:
        """A convolution rounds its weight itself."""
        if node not in self._uses or self._uses[node].is_convolution:
            return self.graph.operands(node)
        return [value for position, value in enumerate(node.inputs) if position != WEIGHT_OPERAND]

    def _round(self, source: int, array: Array) -> None:
        for dtype in FORMAT_NAMES:
            on_device = not self._rules.direct and casts_on_device(self.graph.types[source], dtype)
            rounded = stored(array, dtype, on_device=on_device).view(type(array))
            # bfloat16 holds each of the formats exactly, in half the memory.
            self._rounded[source, dtype] = rounded.astype(ml_dtypes.bfloat16)

    def _outputs_of_reference(self, inputs: Inputs) -> dict[int, Array]:
        if inputs.reference is None:
            return {}
        outputs = run_exactly(inputs.reference, inputs.for_reference).outputs
        by_value = {self.graph.outputs[position]: array for position, array in outputs.items()}
        return {
            value: array.reshape(self._exact[value].shape)
            for value, array in by_value.items()
            if array.dtype.kind == "f" and array.size == self._exact[value].size
        }

    def _run(self, nodes: Sequence[Node], known: Mapping[int, Array], evaluate: _Evaluate) -> dict[int, Array]:
        """The watched values that these nodes make. Their other operands are `known`."""
        live: Live[Array] = Live(self.graph, nodes, keep=self.watched)
        with np.errstate(all="ignore"):
            for node in live:
                operands = [live.values.get(value, known.get(value)) for value in node.inputs]
                live.values.update(zip(node.outputs, evaluate(node, operands), strict=True))
        return live.values

    def _evaluate(self, node: Node, operands: Sequence[Any], *, emulated: bool) -> list[Array]:
        try:
            return self._interpreter.evaluate(node, operands, emulated=emulated)
        except NotComputable as reason:
            message = f"no formats can be chosen, since the host cannot compute {node.op.place}: {reason}"
            raise InputError(message) from None

    def _multiply(self, node: Node, dtype: DType, operands: list[Any]) -> list[Array]:
        use = self._uses[node]
        if use.is_convolution:
            operands[WEIGHT_OPERAND] = self._fixed[use.operand]
        else:
            operands[WEIGHT_OPERAND] = self._rounded[use.source, dtype].astype(np.float32)
        return self._evaluate(self._variants[node, dtype], operands, emulated=True)

    def _are_within_tolerance(self, node: Node, operands: Sequence[Any]) -> bool:
        pairs = [
            (array, self._exact[value]) for value, array in zip(node.inputs, operands, strict=True) if array is not None
        ]
        return all(plain_score(array, exact, self.tolerance).passed for array, exact in pairs)

    def _with_exact_choices(self, node: Node, results: list[Array]) -> list[Array]:
        chosen = chosen_value(self.graph, node)
        if chosen is not None:
            results[node.outputs.index(chosen)] = self._exact[chosen]
        return results

    def _against_golden(self, value: int, array: Array) -> Score:
        # A golden's integers may differ from the exact run's at a tie, which only a validation can excuse.
        if value in self._goldens and array.dtype.kind == "f":
            expected, (array,) = made_comparable(self._goldens[value], array)
            return plain_score(array, expected, self.tolerance)
        return plain_score(array, self._expected[value], self.tolerance)


def _in_format(use: Use, dtype: DType) -> Node:
    """The use's node, as it would be with its weight in this format."""
    op = use.node.op
    if use.is_convolution:
        config = op.attributes["conv2d_config"]
        config = replace(config, fields={**config.fields, "weights_dtype": dtype.value})
        op = replace(op, attributes=Attributes(op.attributes.texts, {**op.attributes, "conv2d_config": config}))
    else:
        operands = list(op.operands)
        weight = operands[WEIGHT_OPERAND]
        operands[WEIGHT_OPERAND] = Value(weight.id, with_dtype(weight.tensor, dtype))
        op = replace(op, operands=tuple(operands))
    return replace(use.node, op=op)
