"""What each layer loses to the format of its weights."""

from __future__ import annotations

from ..golden.metrics import compare
from ..host.chip.compute import CONVOLUTIONS, MATMULS, weights_dtype
from ..host.chip.formats import stored
from ..host.exact import Array
from ..host.interpreter import Interpreter, as_held
from ..model.program import Op
from .arrays import as_array
from .lower_graph import Lowered
from .values import Evaluation


def weight_losses(lowered: Lowered) -> list[tuple[str, float]]:
    """For each aten op with weights in a block format, its relative RMS on PyTorch's own operands. The worst first.

    The error from before an op is left out, or the last layers would always look the worst.
    """
    narrow = {op.location.name for op in lowered.program.ops() if _has_narrow_weights(op)}
    if not narrow:
        return []
    evaluation = Evaluation(lowered)
    graph, sources, interpreter = evaluation.graph, evaluation.sources, Interpreter(evaluation.graph)
    made = {result: node for node in graph.nodes if not node.is_argument for result in node.op.results}
    results = {
        made[result.value].outputs[made[result.value].op.results.index(result.value)]: result
        for step in lowered.steps
        for result in step.results
    }

    def emulated(value: int, known: dict[int, Array]) -> Array:
        """From the nearest values before it that have goldens."""
        node = graph.producers[value]
        for operand in (operand for operand in graph.operands(node) if operand not in known):
            type = graph.types[operand]
            if operand in sources or operand in results:
                given = sources[operand].arranged() if operand in sources else results[operand].golden
                known[operand] = stored(as_held(as_array(given), type), type.dtype)
            else:
                known[operand] = emulated(operand, known)
        return interpreter.evaluate(node, [known.get(operand) for operand in node.inputs], True)[
            node.outputs.index(value)
        ]

    losses = [
        (result.location.name, compare(emulated(value, {}), as_array(result.golden)).rel_rms)
        for value, result in results.items()
        if result.location.name in narrow
    ]
    return sorted(losses, key=lambda loss: -loss[1])


def _has_narrow_weights(op: Op) -> bool:
    return op.name in MATMULS | CONVOLUTIONS and weights_dtype(op).is_block_float
