"""Which of a model's outputs each result of its program is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from torch.utils._pytree import tree_leaves

from ..ir.attributes import make_attributes
from ..model.accuracy import NO_OUTPUT, OUTPUT_NUMBERS, Accuracy
from ..model.program import Program, Value


@dataclass(frozen=True)
class Output:
    """One result of a model's program."""

    name: str
    number: int
    """Its position among the tensors that the model returns, and then changes. `NO_OUTPUT` if it is neither."""


def program_outputs(
    module: Any, *, names: Sequence[str], first_result: int, on_host: Mapping[Any, str], handed_back: Mapping[Any, Any]
) -> dict[Value, Output]:
    """The model's own outputs, then the operands of the nodes `on_host`, which holds the location of each."""
    nodes = tree_leaves(module.graph.output_node().args[0])
    named = list(zip(nodes, names or [""] * len(nodes), strict=True))
    results_first = named[first_result:] + named[:first_result]
    read = [(node, Output(name, number)) for number, (node, name) in enumerate(results_first)]
    for node, location in on_host.items():
        read += [(operand, Output(f"operand of {location}", NO_OUTPUT)) for operand in node.all_input_nodes]

    outputs: dict[Value, Output] = {}
    for node, output in read:
        for leaf in tree_leaves(handed_back.get(node)):
            if isinstance(leaf, Value):
                # A tensor that is read twice goes by its first name.
                outputs.setdefault(leaf, output)
    return outputs


def numbered(program: Program, outputs: Sequence[Output]) -> Program:
    """The program, whose findings will number the outputs as the model does."""
    numbers = [output.number for output in outputs]
    if numbers == list(range(len(numbers))):
        return program
    (function,) = program.functions
    attributes = make_attributes({**function.attributes.texts, OUTPUT_NUMBERS: str(numbers)})
    return replace(program, functions=(replace(function, attributes=attributes),))


def of_the_model(accuracy: Accuracy, outputs: Sequence[Output]) -> Accuracy:
    """With the model's own outputs alone, under its own numbers."""
    scores = (replace(score, index=outputs[score.index].number) for score in accuracy.outputs)
    return replace(accuracy, outputs=tuple(score for score in scores if score.index != NO_OUTPUT))
