"""What each layer loses to the format of its weights."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..golden.metrics import compare
from ..host.chip.compute import weights_dtype
from ..host.chip.formats import stored
from ..host.exact import Array
from ..host.interpreter import Interpreter, as_held
from ..host.node import Node
from ..model.formats import FORMAT_NAMES
from ..model.program import Op, Value
from ..model.wording import listed
from .arrays import as_array
from .lower_graph import Lowered, LoweredNode
from .options import ModelOptions
from .values import ModelValues
from .weight_formats import override_notes

_LAYERS_NAMED = 5


def loss_notes(lowered: Lowered, options: ModelOptions) -> Iterator[str]:
    """What the formats of the weights did, and what they did not reach."""
    yield from override_notes(options.weight_format, lowered.graph.ties, _multiplied_weights(lowered))
    losses = weight_losses(lowered)[:_LAYERS_NAMED] if lowered.has_values else []
    if losses:
        used = {weights_dtype(op) for op in lowered.program.ops() if _has_narrow_weights(op)}
        formats = listed(name for dtype, name in FORMAT_NAMES.items() if dtype in used)
        named = listed(f'"{name}" ({rel_rms:.2g})' for name, rel_rms in losses)
        yield f"the layers that lose most to {formats} weights, by relative RMS: {named}"


def weight_losses(lowered: Lowered) -> list[tuple[str, float]]:
    """For each aten op with weights in a block format, its relative RMS on PyTorch's own operands. The worst first.

    The error from before an op is left out, or the last layers would always look the worst.
    """
    narrow = {op.location.name for op in lowered.program.ops() if _has_narrow_weights(op)}
    if not narrow:
        return []
    emulator = _LayerEmulator(lowered)
    losses = []
    for step in lowered.steps:
        if any(result.location.name in narrow for result in step.results):
            losses.append((step.location.name, emulator.loss(step)))
    return sorted(losses, key=lambda loss: -loss[1])


class _LayerEmulator:
    """Emulates the TTNN ops of one aten op at a time, on the operands that it had in PyTorch."""

    def __init__(self, lowered: Lowered) -> None:
        model = ModelValues(lowered)
        self._graph = model.graph
        self._interpreter = Interpreter(model.graph)
        self._numbers: dict[Value, int] = {}
        """What the dataflow graph calls each result of the program."""
        self._nodes_at: dict[str, list[Node]] = defaultdict(list)
        for node in model.graph.nodes:
            if not node.is_argument:
                self._numbers.update(zip(node.op.results, node.outputs, strict=True))
                self._nodes_at[node.op.location.name].append(node)
        self._exact = {value: source.arranged() for value, source in model.sources.items()}
        for step in lowered.steps:
            for result in step.results:
                self._exact[self._numbers[result.value]] = result.golden

    def loss(self, step: LoweredNode) -> float:
        """The relative RMS of its worst result."""
        known: dict[int, Array] = {}
        for result in step.results:
            for node in self._nodes_at[result.location.name]:
                self._emulate(node, known)
        scores = [compare(known[self._numbers[result.value]], as_array(result.golden)) for result in step.results]
        return max(score.rel_rms for score in scores)

    def _emulate(self, node: Node, known: dict[int, Array]) -> None:
        for value in self._graph.operands(node):
            if value not in known:
                type = self._graph.types[value]
                known[value] = stored(as_held(as_array(self._exact[value]), type), type.dtype)
        results = self._interpreter.evaluate(node, [known.get(value) for value in node.inputs], emulated=True)
        known.update(zip(node.outputs, results, strict=True))


def _has_narrow_weights(op: Op) -> bool:
    return _has_weights(op) and weights_dtype(op).is_block_float


def _has_weights(op: Op) -> bool:
    return traits_of(op.name).family in (Family.MATMUL, Family.CONVOLUTION)


def _multiplied_weights(lowered: Lowered) -> list[str]:
    """The names of the model's weights that a matrix product or a convolution takes as such."""
    (function,) = lowered.program.functions
    taken = {op.operands[1] for op in function.ops if _has_weights(op)}
    sources = (
        source for argument, source in zip(function.arguments, lowered.sources, strict=True) if argument.value in taken
    )
    return list(dict.fromkeys(source.name for source in sources if source.constant and source.variable))
