"""Validates a lowered graph against PyTorch's values, and tells the report what stayed on the host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..golden.arrays import Arrays, Stored
from ..ir.printer import print_program
from ..model.failure import Kind, Severity
from ..model.location import Place
from ..model.report import Finding, Report, Verdict
from ..model.wording import counted
from ..reports.outputs import Outputs
from ..validation.options import Options
from ..validation.validator import Validator
from .arrays import as_array
from .losses import loss_notes
from .lower_graph import Lowered, LoweredNode
from .options import ModelOptions
from .origins import op_name


def judge(lowered: Lowered, options: ModelOptions, validator: Validator) -> Report:
    """The report on a lowered graph. Raises `UsageError` if a file that the options name cannot be written."""
    text = print_program(lowered.program)
    _write_files(lowered, text, options)
    report = validator.validate(text, _with_values(lowered, options))
    if report.error:
        return replace(report, file=lowered.graph.name)
    on_host = list(_host_findings(lowered, options))
    verdicts = [report.verdict]
    if on_host:
        verdicts.append(Verdict.FAIL if options.strict else Verdict.INCOMPLETE)
    order = _execution_order(lowered)
    findings = sorted((*report.findings, *on_host), key=lambda finding: order.get(finding.loc, len(order)))
    new_positions = {old: findings.index(finding) for old, finding in enumerate(report.findings)}
    return replace(
        report,
        file=lowered.graph.name,
        verdict=Verdict.worst(verdicts),
        findings=tuple(findings),
        notes=(*report.notes, *_notes(lowered, options)),
        reproducers=tuple(replace(found, finding=new_positions[found.finding]) for found in report.reproducers),
    )


def _write_files(lowered: Lowered, text: str, options: ModelOptions) -> None:
    outputs = Outputs()
    script = options.accuracy_script
    outputs.claim(options.mlir, script)
    if script is not None:
        from .script import accuracy_script

        data = Path(script).with_suffix(".safetensors")
        outputs.claim(data)
        source, arrays = accuracy_script(lowered, options, data)
        outputs.write(data, arrays)
        outputs.write(script, source)
    if options.mlir is not None:
        outputs.write(options.mlir, text)


def _with_values(lowered: Lowered, options: ModelOptions) -> Options:
    """The options of a plain validation, with the model's inputs and PyTorch's values as goldens."""
    inputs = {f"arg{position}": source.arranged() for position, source in enumerate(lowered.sources)}
    goldens = {result.location.name: result.golden for step in lowered.steps for result in step.results}
    return replace(
        Options(**{field.name: getattr(options, field.name) for field in fields(Options)}),
        inputs=_arrays("the model's own", inputs),
        golden=_arrays("PyTorch", goldens),
    )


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
            explanation="PyTorch computed it, so the ops after it were checked without the error from before it",
            places=tuple(places),
            source=location.source,
        )


def _notes(lowered: Lowered, options: ModelOptions) -> Iterator[str]:
    yield "this judges a direct lowering of each aten op, not what tt-mlir would make of the model"
    folded = sum(step.folded for step in lowered.steps)
    if folded:
        yield f"PyTorch computed {counted(folded, 'aten op')} of weights and constants alone, before the graph ran"
    yield from loss_notes(lowered, options)
