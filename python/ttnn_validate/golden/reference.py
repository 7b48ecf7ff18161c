"""The reference, which is the module before lowering: matches its functions with the lowered ones, and runs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..host.dataflow import Dataflow
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live
from ..host.node import Node
from ..ir.stages import require_ttir
from ..model.errors import InputError
from ..model.program import Program
from ..model.scheduler import make_schedule
from ..model.wording import counted
from .fingerprint import Fingerprint, fingerprint


@dataclass(frozen=True, slots=True)
class Reference:
    """A module that says what the lowered one should compute."""

    origin: str
    """Where it is from, in words."""
    program: Program


@dataclass
class ExactRun:
    """What is kept of one function's run in exact arithmetic."""

    graph: Dataflow
    fingerprints: dict[int, Fingerprint] = field(default_factory=dict)
    outputs: dict[int, Array] = field(default_factory=dict)
    """By position. One that could not be computed is missing."""
    uncomputable: dict[Node, str] = field(default_factory=dict)
    """The ops that the host cannot evaluate, each with the reason."""


def matching_functions(
    graphs: Sequence[Dataflow], reference: Reference, *, draws: bool = False
) -> list[Dataflow | None]:
    """For each function, the reference's of that name. Raises `InputError` if they cannot be the same function."""
    _require_ttir_or_later(reference)
    schedule = make_schedule(reference.program)
    entries = {entry.function.name: entry for entry in schedule.entries}
    if len(graphs) == len(schedule.entries) == 1:
        # With one function on each side, the names need not agree.
        entries = {graphs[0].entry.function.name: schedule.entries[0]}

    found: list[Dataflow | None] = []
    for graph in graphs:
        entry = entries.get(graph.entry.function.name)
        found.append(Dataflow(reference.program, schedule, entry, draws=draws) if entry else None)
    if not any(found):
        raise InputError(f"{reference.origin}: it defines no function @{graphs[0].entry.function.name}")

    for graph, match in zip(graphs, found, strict=True):
        if match is None:
            continue
        difference = _signature_difference(graph, match)
        if difference:
            raise InputError(f"{reference.origin}: its @{match.entry.function.name} is another function: {difference}")
        _align_written_arguments(graph, match)
    return found


def _require_ttir_or_later(reference: Reference) -> None:
    try:
        require_ttir({op.name for op in reference.program.ops()})
    except InputError as error:
        raise InputError(f"{reference.origin}: {error}") from None


def _signature_difference(lowered: Dataflow, reference: Dataflow) -> str | None:
    """The first way in which the two signatures differ, in words. Lowering may change a shape, but not a size."""
    parts = [
        ("argument", lowered.arguments, reference.arguments),
        ("result", lowered.results, reference.results),
    ]
    for noun, lowered_values, reference_values in parts:
        if len(lowered_values) != len(reference_values):
            return f"it has {counted(len(reference_values), noun)}, and the TTNN function has {len(lowered_values)}"
        for position, value in enumerate(lowered_values):
            lowered_type = lowered.types[value]
            reference_type = reference.types[reference_values[position]]
            if lowered_type.volume != reference_type.volume:
                return f"{noun} {position} is {reference_type}, and in the TTNN function {lowered_type}"
    return None


def _align_written_arguments(lowered: Dataflow, reference: Dataflow) -> None:
    """Orders the arguments that count as outputs, so that the two graphs' outputs pair by position."""
    returned = set(zip(lowered.results, reference.results, strict=True))
    shared = []
    for position in reference.updated:
        final = reference.final_arguments[position]
        writer = reference.producers[final].op
        if writer.name.startswith("ttir.") and writer.results:
            # Older TTIR returns the new cache, and promises nothing about the old one.
            continue
        if (lowered.final_arguments[position], final) not in returned:
            shared.append(position)
    only_lowered = [position for position in lowered.output_arguments if position not in shared]
    reference.output_arguments = shared
    lowered.output_arguments = shared + only_lowered


def run_exactly(graph: Dataflow, argument: Callable[[int], Array]) -> ExactRun:
    """Runs all that the outputs depend on, as far as the host can. `argument` gives the array of an argument."""
    run = ExactRun(graph)
    interpreter = Interpreter(graph)
    order = graph.on_demand(graph.producers[value] for value in graph.outputs)
    live: Live[Array] = Live(graph, order, keep=graph.outputs)
    for node in live:
        operands = [argument(node.outputs[0])] if node.is_argument else live.inputs(node)
        if operands is None:
            # An op before it could not be computed.
            continue
        try:
            results = interpreter.evaluate(node, operands)
        except NotComputable as reason:
            run.uncomputable[node] = str(reason)
            continue
        for value, array in zip(node.outputs, results, strict=False):
            live.values[value] = array
            run.fingerprints[value] = fingerprint(array)

    for position, value in enumerate(graph.outputs):
        if value not in live.values:
            continue
        array = live.values[value]
        if graph.producers[value].op.name == "ttir.reduce_or":
            # tt-mlir lowers this to a sum: whatever the result's type, only whether it is zero counts.
            array = array != 0
        run.outputs[position] = array
    return run
