"""Gathers, for each entry function, its inputs, its goldens and its twin in the reference."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ..host.dataflow import Dataflow
from ..model.accuracy import GoldenOrigin
from ..model.errors import InputError
from ..model.program import Program
from ..model.schedule import Schedule
from ..model.wording import counted
from .arrays import Arrays, Stored, embedded_arrays, read_arrays
from .goldens import Golden, UnusableGolden, assign_goldens
from .inputs import Inputs, assign_inputs
from .reference import Reference, matching_functions

_EMBEDDED_INPUT = re.compile(r"(.*/)?input_\d+")


@dataclass(frozen=True, slots=True)
class GoldenRequest:
    """`inputs` and `golden` are what `read_arrays` takes."""

    inputs: Any = None
    golden: Any = None
    reference: Reference | None = None
    seed: int = 0
    init: str = "randn"


@dataclass
class GoldenSetup:
    schedule: Schedule
    sources: GoldenRequest
    functions: list[Inputs] = field(default_factory=list)
    goldens: list[dict[int, list[Golden]]] = field(default_factory=list)
    """For each of `functions`, by value."""
    unusable_goldens: list[UnusableGolden] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    input_origin: str = ""

    @property
    def random_count(self) -> int:
        return sum(inputs.random_count for inputs in self.functions)

    def describe_inputs(self) -> str:
        total, init = sum(len(inputs.graph.arguments) for inputs in self.functions), self.sources.init
        made_up = f"random (seed {self.sources.seed})" if init == "randn" else init
        if not self.random_count:
            return self.input_origin or "none"
        return (
            made_up
            if self.random_count == total
            else f"{self.input_origin}, and {self.random_count} of {total} {made_up}"
        )


def prepare(program: Program, schedule: Schedule, sources: GoldenRequest) -> GoldenSetup:
    """Raises `InputError` for a file that cannot be read, or is for another graph."""
    graphs = [Dataflow(program, schedule, entry) for entry in schedule.entries]
    setup, embedded = GoldenSetup(schedule, sources, goldens=[{} for _ in graphs]), embedded_arrays(program.goldens)
    stored_inputs = tuple(item for item in embedded.items if _EMBEDDED_INPUT.fullmatch(item.key))
    stored_goldens = replace(embedded, items=tuple(item for item in embedded.items if item not in stored_inputs))
    if sources.golden is not None:
        arrays = read_arrays(sources.golden)
        if not arrays.items:
            raise InputError(f"{arrays.origin}: there is no golden in it")
        setup.unusable_goldens += assign_goldens(graphs, arrays, GoldenOrigin.GIVEN, setup.goldens)
    if sources.inputs is None:
        given = _inputs(graphs, replace(embedded, items=stored_inputs), setup)
    else:
        given = _inputs(graphs, read_arrays(sources.inputs), setup)
    if sources.inputs is None or not stored_inputs:
        setup.unusable_goldens += assign_goldens(graphs, stored_goldens, GoldenOrigin.EMBEDDED, setup.goldens)
    elif stored_goldens.items:
        setup.notes.append("the binary's goldens are for its own inputs, so they were not used")
    references = matching_functions(graphs, sources.reference) if sources.reference else [None] * len(graphs)
    for graph, arguments, twin, goldens in zip(graphs, given, references, setup.goldens, strict=True):
        setup.functions.append(Inputs(graph, arguments, twin, sources.seed, sources.init, rounded=not goldens))
    return setup


def _inputs(graphs: list[Dataflow], arrays: Arrays, setup: GoldenSetup) -> list[dict[int, Stored]]:
    given, unused = assign_inputs(graphs, arrays)
    listed = ", ".join(f"'{key}'" for key in unused[:3]) + ", ..." * (len(unused) > 3)
    if unused and not any(given) and setup.sources.inputs is not None:
        raise InputError(f"{arrays.origin}: no key names an argument ({listed}); use arg0, input_0, or its name")
    if unused:
        setup.notes.append(f"in {arrays.origin}, no argument is named by {counted(len(unused), 'key')}: {listed}")
    setup.input_origin = arrays.origin if any(given) else ""
    return given
