"""What each layer loses to the format of its weights."""

from __future__ import annotations

from collections import defaultdict

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..golden.metrics import compare
from ..host.chip.compute import weights_dtype
from ..host.chip.formats import stored
from ..host.dataflow import Node
from ..host.exact import Array
from ..host.interpreter import Interpreter, as_held
from ..model.program import Op
from .arrays import as_array
from .lower_graph import Lowered
from .values import ModelValues


def weight_losses(lowered: Lowered) -> list[tuple[str, float]]:
    """For each aten op with weights in a block format, its relative RMS on PyTorch's own operands. The worst first.

    The error from before an op is left out, or the last layers would always look the worst.
    """
    narrow = {op.location.name for op in lowered.program.ops() if _has_narrow_weights(op)}
    if not narrow:
        return []
    evaluation = ModelValues(lowered)
    graph, interpreter = evaluation.graph, Interpreter(evaluation.graph)
    ops = [node for node in graph.nodes if not node.is_argument]
    numbers = {result: value for node in ops for result, value in zip(node.op.results, node.outputs, strict=True)}
    exact = {value: source.arranged() for value, source in evaluation.sources.items()}
    exact |= {numbers[result.value]: result.golden for step in lowered.steps for result in step.results}
    located: dict[str, list[Node]] = defaultdict(list)
    for node in ops:
        located[node.op.location.name].append(node)

    losses = []
    for step in (step for step in lowered.steps if any(result.location.name in narrow for result in step.results)):
        known: dict[int, Array] = {}
        for node in (node for result in step.results for node in located[result.location.name]):
            for value in (value for value in graph.operands(node) if value not in known):
                type = graph.types[value]
                known[value] = stored(as_held(as_array(exact[value]), type), type.dtype)
            results = interpreter.evaluate(node, [known.get(value) for value in node.inputs], emulated=True)
            known.update(zip(node.outputs, results, strict=True))
        scores = (compare(known[numbers[result.value]], as_array(result.golden)) for result in step.results)
        losses.append((step.location.name, max(score.rel_rms for score in scores)))
    return sorted(losses, key=lambda loss: -loss[1])


def _has_narrow_weights(op: Op) -> bool:
    has_weights = traits_of(op.name).family in (Family.MATMUL, Family.CONVOLUTION)
    return has_weights and weights_dtype(op).is_block_float
