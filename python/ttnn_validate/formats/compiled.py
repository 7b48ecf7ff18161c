"""Chooses the formats of a graph that tt-mlir compiled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..binary.writer import write_ttnv
from ..golden.arrays import Arrays, read_arrays
from ..golden.inputs import Inputs, assign_inputs
from ..handlers.rewriter import Inapplicable
from ..model.errors import InputError
from ..model.report import Report
from ..model.types import DType
from ..model.wording import counted, some_of
from ..validation.analyses.accuracy.analysis import prepare_goldens, tolerance_of
from ..validation.inputs.graph import Graph, load_graph
from ..validation.inputs.sources import Source
from ..validation.options import Options, target_for
from ..validation.validator import Validator
from .choice import Case, Progress, choose
from .names import is_flattened
from .rewrite import with_formats
from .weights import Rules, Weight


def choose_for_graph(
    source: Source, options: Options, validator: Validator, *, holdout: Any = None, progress: Progress | None = None
) -> Report:
    """The report on the graph with the chosen formats. `holdout` is given as `Options.inputs` is."""
    # A fix would be spliced into the text, which still has the old formats.
    options = replace(options, enable_golden=True, fix_budget=0)
    try:
        cases = _cases(source, options, validator, holdout)
        return _with_note_on_names(choose(cases, Rules(), tolerance_of(options), progress))
    except InputError as error:
        return Report.invalid(source.name, error)


def _cases(source: Source, options: Options, validator: Validator, holdout: Any) -> list[Case]:
    graph = load_graph(source.read()).only(options.functions)
    if graph.schedule.traced:
        raise InputError("formats cannot be changed inside a trace; compile it without one to choose them")
    first = _case(source.name, graph, options, validator)
    if len(first.setup.functions) != 1:
        count = counted(len(first.setup.functions), "function")
        raise InputError(f"formats are chosen for one function, and it has {count}; name one with --function")
    if holdout is None:
        return [first]
    inputs = _in_place_of(first.setup.functions[0], read_arrays(holdout))
    return [first, _case(source.name, graph, replace(options, inputs=inputs, golden=None), validator)]


def _case(name: str, graph: Graph, options: Options, validator: Validator) -> Case:
    setup = prepare_goldens(graph, options, target_for(graph.program, options).arch, for_device=False)

    def validate(formats: Sequence[tuple[Weight, DType]]) -> Report:
        try:
            program = with_formats(graph.program, graph.schedule, setup.functions[0].graph, formats)
        except Inapplicable as reason:
            raise InputError(f"its weights cannot be cast to other formats: {reason}") from None
        return validator.validate(Source(name, write_ttnv(program)), options)

    return Case(setup, validate)


def _in_place_of(inputs: Inputs, holdout: Arrays) -> Arrays:
    """The holdout's arrays, and those of the first inputs where it has none, so that it need not repeat weights."""
    (given,), unused = assign_inputs([inputs.graph], holdout)
    if unused or not given:
        cause = f"no argument is named by {some_of(unused)}" if unused else "there is no array in it"
        raise InputError(f"{holdout.origin}: {cause}; use arg0, input_0, or its name")
    merged = {**inputs.given, **given}
    return Arrays(holdout.origin, tuple(replace(item, key=f"arg{position}") for position, item in merged.items()))


def _with_note_on_names(report: Report) -> Report:
    choice = report.formats
    if choice is None or not any(is_flattened(name) for weight in choice.weights for name in weight.names):
        return report
    note = "the graph's names have lost their dots, so the keys have a ? for each dot or underscore"
    return replace(report, formats=replace(choice, notes=(*choice.notes, note)))
