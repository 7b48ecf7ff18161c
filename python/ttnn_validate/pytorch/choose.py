"""Chooses the format of each weight of a model."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from ..formats.choice import Case, choose, fails_only_in_accuracy, overrides_for
from ..formats.overrides import overrides_file
from ..formats.weights import Rules, Weight
from ..model.errors import InputError, UsageError
from ..model.formats import FormatChoice
from ..model.report import Report
from ..model.types import DType
from ..model.wording import some_of
from ..reports.outputs import Outputs
from ..reports.progress import ProgressBar
from ..validation.analyses.accuracy.analysis import prepare_goldens, tolerance_of
from ..validation.inputs.graph import Graph
from ..validation.options import input_files, target_for
from ..validation.validator import Validator
from .blanks import real_tensors
from .capture import as_arguments, export_graph, name_of
from .fallbacks import judge_with_fallbacks
from .files import ModelFiles, named_files
from .judge import plain_options
from .lower_graph import AtenGraph, lower_graph
from .options import ModelOptions, changed


def choose_formats(
    model: Callable[..., Any],
    inputs: Any,
    options: ModelOptions | None = None,
    *,
    holdout: Any = None,
    output: str | os.PathLike[str] | None = None,
    validator: Validator | None = None,
    **changes: Any,
) -> Report:
    """Search for the formats of the model's weights with the fewest bytes whose outputs pass.

    Returns the report of a last `check` with those formats. Its `formats` has the choice, and `formats.overrides` is
    what `weight_format` and tt-xla take; `output` names a JSON file for that. `holdout` is a second set of inputs on
    which the formats must pass too. The rest is as for `check`, and `pcc` and `rel_rms` say what passes.
    """
    options = changed(options, changes)
    if options.weight_format != ModelOptions.weight_format:
        raise UsageError("weight_format cannot be set for choose_formats, which chooses it")
    files = ModelFiles(options)
    outputs = Outputs(input_files(options))
    outputs.claim(output, *named_files(options))

    with real_tensors(), nullcontext(validator) if validator else Validator() as running:
        try:
            graphs = [export_graph(model, *as_arguments(inputs))]
            if holdout is not None:
                graphs.append(export_graph(model, *as_arguments(holdout)))
            report = _choose(graphs, options, running)
        except InputError as error:
            report = Report.invalid(name_of(model), error)

        if choice := report.formats:
            report = replace(report, formats=replace(choice, notes=(*choice.notes, *_notes_on_tt_xla(model, choice))))
            for warning in choice.warnings:
                warnings.warn(warning, stacklevel=2)
        if choice and choice.chosen:
            if output is not None:
                outputs.write(output, overrides_file(choice.overrides))
            if options.mlir is not None or options.accuracy_script is not None:
                chosen = replace(options, weight_format=choice.overrides)
                lowered, _ = judge_with_fallbacks(lower_graph(graphs[0], chosen), chosen, running)
                ModelFiles(chosen).write_program(lowered)
    files.write_report(report)
    return report


def with_formats_that_pass(report: Report, graph: AtenGraph, options: ModelOptions, validator: Validator) -> Report:
    """For a check whose narrow weights may be why it fails. No edit of the IR mends that, since they are arguments."""
    has_narrow_weights = options.weight_format != ModelOptions.weight_format
    if not has_narrow_weights or not fails_only_in_accuracy(report):
        return report
    if not options.fix:
        return replace(report, notes=(*report.notes, "fix=True or choose_formats searches for formats that pass"))
    try:
        plain = replace(options, weight_format=ModelOptions.weight_format, fix=False, repro=False)
        return replace(report, formats=_choose([graph], plain, validator).formats)
    except InputError as error:
        return replace(report, notes=(*report.notes, f"other formats were not searched for: {error}"))


def _choose(graphs: Sequence[AtenGraph], options: ModelOptions, validator: Validator) -> Report:
    if not options.check_values or not all(graph.has_values for graph in graphs):
        raise UsageError("formats are chosen by their values, so choose_formats needs real weights and inputs")
    # After a run that fails, the search goes on by itself and needs no fix.
    budget = 0 if options.fix_budget is None and not options.fix else options.fix_budget
    of_each_run = replace(options, fix_budget=budget, progress=False)
    cases = [_case(graph, of_each_run, validator) for graph in graphs]
    with ProgressBar("runs", wanted=options.progress) as bar:
        return choose(cases, Rules(direct=True, aliases=graphs[0].ties), tolerance_of(options), bar.update)


def _case(graph: AtenGraph, options: ModelOptions, validator: Validator) -> Case:
    lowered = lower_graph(graph, options)
    runnable = Graph.of_program(lowered.program)
    arch = target_for(runnable.program, options).arch
    setup = prepare_goldens(runnable, plain_options(lowered, options), arch, for_device=False)

    def validate(formats: Sequence[tuple[Weight, DType]]) -> Report:
        chosen = replace(options, weight_format=overrides_for(formats))
        _, report = judge_with_fallbacks(lower_graph(graph, chosen), chosen, validator)
        return report

    return Case(setup, validate)


def _notes_on_tt_xla(model: Any, choice: FormatChoice) -> Iterator[str]:
    """Where tt-xla does less with the file than `weight_format` does."""
    parameters = dict(model.named_parameters()) if hasattr(model, "named_parameters") else {}
    filters = []
    unknown = []
    for weight in choice.weights:
        known = [name for name in weight.names if name in parameters]
        if not known:
            unknown.append(weight.names[0])
        elif weight.is_filter and weight.format is not DType.BF16:
            filters.append(known[0])
    if filters:
        yield f"tt-xla gives convolutions no format, so it saves nothing on {some_of(filters)}"
    if unknown:
        yield f"tt-xla gives formats only to parameters, so it saves nothing on {some_of(unknown)}"
    if at_the_top := [
        name for weight in choice.weights for name in weight.names if name in parameters and "." not in name
    ]:
        yield f"tt-xla fails on a parameter outside any submodule: take {some_of(at_the_top)} out of the file for it"
