"""The graph before lowering: read, paired with the lowered one, and run exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..host.dataflow import Dataflow, Node
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live
from ..model.errors import InputError
from ..model.program import Program
from ..model.scheduler import make_schedule
from ..model.wording import counted
from .fingerprint import Fingerprint, fingerprint


@dataclass(frozen=True, slots=True)
class Reference:
    origin: str
    program: Program


@dataclass
class Trace:
    """What is kept of a run of the reference."""

    graph: Dataflow
    fingerprints: dict[int, Fingerprint] = field(default_factory=dict)
    outputs: dict[int, Array] = field(default_factory=dict)
    """By position. One that could not be computed is missing."""
    unknown: dict[Node, str] = field(default_factory=dict)


def matching_functions(graphs: Sequence[Dataflow], reference: Reference) -> list[Dataflow | None]:
    """For each function, the reference's of that name. Raises `InputError` if they cannot be the same function."""
    schedule = make_schedule(reference.program)
    entries = {entry.function.name: entry for entry in schedule.entries}
    if len(graphs) == len(schedule.entries) == 1:
        entries = {graphs[0].entry.function.name: schedule.entries[0]}
    named = (entries.get(graph.entry.function.name) for graph in graphs)
    found = [Dataflow(reference.program, schedule, entry) if entry else None for entry in named]
    if not any(found):
        raise InputError(f"{reference.origin}: it defines no function @{graphs[0].entry.function.name}")
    for graph, twin in zip(graphs, found, strict=True):
        if twin and (difference := _signature_difference(graph, twin)):
            raise InputError(f"{reference.origin}: its @{twin.entry.function.name} is another function: {difference}")
        if twin:
            _pair_written_arguments(graph, twin)
    return found


def _pair_written_arguments(graph: Dataflow, twin: Dataflow) -> None:
    """Make the twin's outputs the first of the graph's, so that the two pair by position."""
    returned = set(zip(graph.results, twin.results, strict=True))
    shared = []
    for position in twin.updated:
        final = twin.final_arguments[position]
        # Older TTIR returns the new cache, and promises nothing about the old one.
        by_value = twin.producers[final].op.name.startswith("ttir.") and twin.producers[final].op.results
        if not by_value and (graph.final_arguments[position], final) not in returned:
            shared.append(position)
    twin.output_arguments = shared
    graph.output_arguments = shared + [position for position in graph.output_arguments if position not in shared]


def _signature_difference(graph: Dataflow, twin: Dataflow) -> str | None:
    for what, ours, theirs in (("argument", graph.arguments, twin.arguments), ("result", graph.results, twin.results)):
        if len(ours) != len(theirs):
            return f"it has {counted(len(theirs), what)}, and the TTNN function has {len(ours)}"
        for position, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            if graph.types[a].volume != twin.types[b].volume:
                return f"{what} {position} is {twin.types[b]}, and in the TTNN function {graph.types[a]}"
    return None


def trace(graph: Dataflow, argument: Callable[[int], Array]) -> Trace:
    result, interpreter = Trace(graph), Interpreter(graph)
    live: Live[Array] = Live(graph, graph.on_demand(graph.producers[value] for value in graph.outputs), graph.outputs)
    for node in live:
        operands = [argument(node.outputs[0])] if node.is_argument else live.inputs(node)
        try:
            results = [] if operands is None else interpreter.evaluate(node, operands)
        except NotComputable as reason:
            result.unknown[node] = str(reason)
            continue
        for value, array in zip(node.outputs, results, strict=False):
            live.values[value], result.fingerprints[value] = array, fingerprint(array)
    result.outputs = {
        position: live.values[value] for position, value in enumerate(graph.outputs) if value in live.values
    }
    for position, array in result.outputs.items():
        # tt-mlir lowers this to a sum: whatever the result's type, only whether it is zero counts.
        if graph.producers[graph.outputs[position]].op.name == "ttir.reduce_or":
            result.outputs[position] = array != 0
    return result
