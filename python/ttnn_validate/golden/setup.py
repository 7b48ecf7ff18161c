"""Gathers what a comparison needs for each entry function: its inputs, its goldens, and its reference."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..host.dataflow import Dataflow
from ..model.accuracy import GoldenOrigin
from ..model.call_graph import named_symbols
from ..model.chips import WORMHOLE
from ..model.errors import InputError
from ..model.program import Program
from ..model.schedule import Schedule
from ..model.scheduler import STRUCTURAL_OPS
from ..model.wording import counted
from .arrays import Arrays, Stored, embedded_arrays, read_arrays
from .goldens import GoldensByValue, UnusableGolden, assign_goldens
from .inputs import Inputs, assign_inputs
from .reference import Reference, matching_functions

_EMBEDDED_INPUT = re.compile(r"(.*/)?input_\d+")
_MOST_KEYS_LISTED = 3


@dataclass(frozen=True, slots=True)
class GoldenRequest:
    """What the user gave to compare with. `inputs` and `golden` are anything that `read_arrays` takes."""

    inputs: Any = None
    golden: Any = None
    reference: Reference | None = None
    seed: int = 0
    init: str = "randn"
    for_device: bool = False
    """The goldens will be held against a device's values."""
    notes: tuple[str, ...] = ()
    """What was passed over in reading it."""


@dataclass
class GoldenSetup:
    """A request, resolved against the functions of one module."""

    schedule: Schedule
    sources: GoldenRequest
    functions: list[Inputs] = field(default_factory=list)
    goldens: list[GoldensByValue] = field(default_factory=list)
    """One for each of `functions`."""
    unusable_goldens: list[UnusableGolden] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    input_origin: str = ""
    """Where the inputs that are not made up are from, in words."""

    @property
    def random_count(self) -> int:
        return sum(inputs.random_count for inputs in self.functions)

    def describe_inputs(self) -> str:
        if not self.random_count:
            return self.input_origin or "none"
        made_up = f"random (seed {self.sources.seed})" if self.sources.init == "randn" else self.sources.init
        total = sum(len(inputs.graph.arguments) for inputs in self.functions)
        if self.random_count == total:
            return made_up
        return f"{self.input_origin}, and {self.random_count} of {total} {made_up}"


def prepare(program: Program, schedule: Schedule, sources: GoldenRequest, arch: str = WORMHOLE) -> GoldenSetup:
    """Resolves a request. Raises `InputError` for a file that cannot be read, or is for another graph."""
    embedded_inputs, embedded_goldens = _embedded_inputs_and_goldens(program)
    replaces_embedded_inputs = sources.inputs is not None and bool(embedded_inputs.items)
    uses_embedded_goldens = bool(embedded_goldens.items) and not replaces_embedded_inputs
    # Whoever made a golden drew other random numbers, and so does a device.
    draws = sources.golden is None and not uses_embedded_goldens and not sources.for_device

    left_out = _called_out_of_sight(schedule)
    entries = [entry for entry in schedule.entries if entry.function.name not in left_out]
    graphs = [Dataflow(program, schedule, entry, arch, draws=draws) for entry in entries]
    setup = GoldenSetup(schedule, sources, goldens=[{} for _ in graphs])
    for name, caller in left_out.items():
        setup.notes.append(f"the values of @{name} were not compared: only '{caller}' calls it, with unknown operands")

    if sources.golden is not None:
        arrays = read_arrays(sources.golden)
        if not arrays.items:
            raise InputError(f"{arrays.origin}: there is no golden in it")
        setup.unusable_goldens += assign_goldens(graphs, arrays, source=GoldenOrigin.GIVEN, into=setup.goldens)

    input_arrays = embedded_inputs if sources.inputs is None else read_arrays(sources.inputs)
    given = _assign_and_note_inputs(graphs, input_arrays, setup)

    if uses_embedded_goldens:
        unusable = assign_goldens(graphs, embedded_goldens, source=GoldenOrigin.EMBEDDED, into=setup.goldens)
        setup.unusable_goldens += unusable
    elif embedded_goldens.items:
        setup.notes.append("the binary's goldens are for its own inputs, so they were not used")

    references: Sequence[Dataflow | None] = [None] * len(graphs)
    if sources.reference:
        references = matching_functions(graphs, sources.reference, draws=draws)
    for index, graph in enumerate(graphs):
        inputs = Inputs(
            graph=graph,
            given=given[index],
            reference=references[index],
            seed=sources.seed,
            init=sources.init,
            rounded=not setup.goldens[index],
        )
        setup.functions.append(inputs)
    setup.notes += sources.notes
    return setup


def _called_out_of_sight(schedule: Schedule) -> dict[str, str]:
    """The private entry functions that an op calls in a way that is not followed, each with that op's name.

    Such a function, a loop's body for one, gets state that made-up arguments do not resemble.
    """
    private = {entry.function.name for entry in schedule.entries if not entry.function.public}
    if not private:
        return {}
    callers = {}
    for step in schedule.steps:
        if step.op.name not in STRUCTURAL_OPS:
            callers.update(dict.fromkeys(private & named_symbols(step.op), step.op.name))
    # Functions that only name each other have no other caller to wait for.
    return callers if len(callers) < len(schedule.entries) else {}


def _embedded_inputs_and_goldens(program: Program) -> tuple[Arrays, Arrays]:
    """A binary keeps both in one table, and only their keys tell them apart."""
    embedded = embedded_arrays(program.goldens)
    inputs = tuple(item for item in embedded.items if _EMBEDDED_INPUT.fullmatch(item.key))
    goldens = tuple(item for item in embedded.items if not _EMBEDDED_INPUT.fullmatch(item.key))
    return replace(embedded, items=inputs), replace(embedded, items=goldens)


def _assign_and_note_inputs(graphs: list[Dataflow], arrays: Arrays, setup: GoldenSetup) -> list[dict[int, Stored]]:
    given, unused = assign_inputs(graphs, arrays)
    if any(given):
        setup.input_origin = arrays.origin
    if unused:
        listed = _first_keys(unused)
        if not any(given) and setup.sources.inputs is not None:
            raise InputError(f"{arrays.origin}: no key names an argument ({listed}); use arg0, input_0, or its name")
        setup.notes.append(f"in {arrays.origin}, no argument is named by {counted(len(unused), 'key')}: {listed}")
    return given


def _first_keys(keys: Sequence[str]) -> str:
    listed = [f"'{key}'" for key in keys[:_MOST_KEYS_LISTED]]
    if len(keys) > _MOST_KEYS_LISTED:
        listed.append("...")
    return ", ".join(listed)
