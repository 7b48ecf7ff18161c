"""Validates a lowered graph against PyTorch's values, and tells the report what stayed on the host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any

from ..golden.arrays import Arrays, Stored
from ..ir.locations import named_location
from ..ir.printer import print_program
from ..model.failure import Kind, Severity
from ..model.location import Place
from ..model.report import Finding, Report, Verdict
from ..model.schedule import RETURN
from ..model.wording import counted
from ..reports.progress import ProgressBar
from ..validation.options import Options
from ..validation.validator import Validator
from .arrays import as_array
from .losses import loss_notes
from .lower_graph import Lowered, LoweredNode
from .options import ModelOptions, idle_option_notes, refuse_what_needs_values
from .origins import op_name
from .outputs import of_the_model


def judge(lowered: Lowered, options: ModelOptions, validator: Validator) -> Report:
    """The report on a lowered graph. Raises `UsageError` for an option that needs values which the graph lacks."""
    if not lowered.has_values:
        refuse_what_needs_values(options, "the model or its inputs have none")
    with ProgressBar("steps", wanted=options.progress) as bar:
        text = print_program(lowered.program)
        report = validator.validate(text, plain_options(lowered, options), progress=bar.update)
    if report.error:
        return replace(report, file=lowered.graph.name)
    unchecked = [*_host_findings(lowered, options), *_closed_findings(lowered, options)]
    verdicts = [report.verdict]
    if unchecked:
        verdicts.append(Verdict.FAIL if options.strict else Verdict.INCOMPLETE)
    order = _execution_order(lowered)
    findings = sorted((*report.findings, *unchecked), key=lambda finding: order.get(finding.loc, len(order)))
    new_positions = {old: findings.index(finding) for old, finding in enumerate(report.findings)}
    return replace(
        report,
        file=lowered.graph.name,
        verdict=Verdict.worst(verdicts),
        findings=tuple(findings),
        notes=(*report.notes, *_notes(lowered, options)),
        accuracy=report.accuracy and of_the_model(report.accuracy, lowered.outputs),
        reproducers=tuple(replace(found, finding=new_positions[found.finding]) for found in report.reproducers),
    )


def plain_options(lowered: Lowered, options: ModelOptions) -> Options:
    """The options of a plain validation, with the model's inputs and PyTorch's values as goldens."""
    writes_page = options.html is not None
    shows_memory = writes_page or not lowered.has_values
    plain = replace(
        Options(**{field.name: getattr(options, field.name) for field in fields(Options)}),
        memory=options.memory or (shows_memory and not options.no_memory),
        list_steps=options.list_steps or writes_page,
    )
    if not lowered.has_values:
        return plain
    inputs = {f"arg{position}": source.arranged() for position, source in enumerate(lowered.sources)}
    goldens = {result.location.name: result.golden for step in lowered.steps for result in step.results}
    return replace(plain, inputs=_arrays("the model's own", inputs), golden=_arrays("PyTorch", goldens))


def _arrays(origin: str, tensors: Mapping[str, Any]) -> Arrays | None:
    items = tuple(Stored(key, tuple(tensor.shape), partial(as_array, tensor)) for key, tensor in tensors.items())
    return Arrays(origin, items, outputs_decide=True) if items else None


def _execution_order(lowered: Lowered) -> dict[str, int]:
    """The position of each location's name in the run. Arguments come first."""
    names = [source.name for source in lowered.sources]
    for step in lowered.steps:
        names += [step.location.name, *(result.location.name for result in step.results)]
    return {name: position for position, name in enumerate(dict.fromkeys(names))}


def _host_findings(lowered: Lowered, options: ModelOptions) -> Iterator[Finding]:
    alike: dict[tuple[str, str], list[LoweredNode]] = {}
    for step in lowered.steps:
        if step.on_host:
            alike.setdefault((op_name(step.node.target), step.on_host), []).append(step)
    explanation = "PyTorch computed it, so the ops after it were checked without the error from before it"
    if not lowered.has_values:
        explanation = "the device was given a blank tensor for its result"
    for (name, reason), steps in alike.items():
        location = steps[0].location
        places = [Place(op=name, loc=step.location.name, location=step.location.text, line=0) for step in steps]
        yield Finding(
            severity=Severity.ERROR if options.strict else Severity.WARNING,
            kind=Kind.UNCHECKED,
            op=name,
            loc=location.name,
            location=location.text,
            line=0,
            message=reason,
            title="it stays on the host",
            explanation=explanation,
            places=tuple(places),
            source=location.source,
        )


def _closed_findings(lowered: Lowered, options: ModelOptions) -> Iterator[Finding]:
    for result in lowered.graph.closed_results:
        location = named_location(result)
        place = Place(op=RETURN, loc=location.name, location=location.text, line=0)
        yield Finding(
            severity=Severity.ERROR if options.strict else Severity.WARNING,
            kind=Kind.UNCHECKED,
            op=place.op,
            loc=place.loc,
            location=place.location,
            line=0,
            message="the model returns an object that cannot be searched for tensors",
            title="what it holds is unknown",
            explanation="tensors in it are not checked; return them in a list, a dict or a dataclass",
            places=(place,),
        )


def _notes(lowered: Lowered, options: ModelOptions) -> Iterator[str]:
    yield "this judges a direct lowering of each aten op, not what tt-mlir would make of the model"
    yield from idle_option_notes(options)
    if not lowered.has_values:
        yield "without values, only refusals and memory were checked; tt-mlir's optimizer may need more memory or less"
    folded = sum(step.folded for step in lowered.steps)
    if folded and lowered.has_values:
        yield f"PyTorch computed {counted(folded, 'aten op')} of weights and constants alone, before the graph ran"
    elif folded:
        yield f"the results of {counted(folded, 'aten op')} of weights and constants alone count as constants"
    yield from loss_notes(lowered, options)
