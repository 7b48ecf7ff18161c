"""Where TT-NN does not run an op as we lowered it, lowers it in a way that TT-NN does run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..ir.locations import named_location
from ..ir.printer import print_program
from ..model.failure import Kind, Severity
from ..model.report import Finding, Report, Verdict
from ..model.wording import counted
from ..validation.options import Options
from ..validation.validator import Validator
from .choices import Choices
from .emit import Emitter
from .judge import judge
from .lower_graph import Lowered, lower_graph
from .options import ModelOptions
from .tensors import Tensor

_NOT_REFUSALS = frozenset({Kind.DRAM_OOM, Kind.GOLDEN_MISMATCH, Kind.MEMORY_LEAK, Kind.UNCHECKED})
_TRIAL_OPTIONS = (
    "board",
    "cluster_desc",
    "device",
    "ttnn_python",
    "l1_small_size",
    "fabric_config",
    "op_timeout",
    "cache",
)


def judge_with_fallbacks(lowered: Lowered, options: ModelOptions, validator: Validator) -> tuple[Lowered, Report]:
    """The lowering that counts, and the report on it.

    That is `lowered`, unless TT-NN refuses some of its ops and runs an alternative. A note then says which.
    """
    report = judge(lowered, options, validator)
    refusals = _refusals(lowered, report)
    if not refusals:
        return lowered, report
    choices = Choices(doubted=refusals, runs=partial(_runs_alone, options=options, validator=validator))
    second = lower_graph(lowered.graph, options, choices=choices)
    if not choices.places:
        return lowered, report
    report = judge(second, options, validator)
    return second, replace(report, notes=(*report.notes, *_notes(choices, refusals)))


def _refusals(lowered: Lowered, report: Report) -> dict[str, Finding]:
    """By the location of their aten op, the errors that another lowering might not have."""
    aten_ops = {result.location.name: step.location.name for step in lowered.steps for result in step.results}
    refusals: dict[str, Finding] = {}
    for finding in report.findings:
        if finding.severity is Severity.ERROR and finding.kind not in _NOT_REFUSALS:
            for place in finding.places:
                if place.loc in aten_ops:
                    refusals.setdefault(aten_ops[place.loc], finding)
    return refusals


def _runs_alone(tensors: Sequence[Tensor], *, options: ModelOptions, validator: Validator) -> bool:
    emitter = Emitter()
    outputs = {emitter.emit(tensor, named_location("trial")): "" for tensor in tensors}
    trial = Options(fix_budget=0, **{name: getattr(options, name) for name in _TRIAL_OPTIONS})
    return validator.validate(print_program(emitter.program(outputs)), trial).verdict is Verdict.PASS


def _notes(choices: Choices, refusals: Mapping[str, Finding]) -> Iterator[str]:
    for alternative, places in choices.places.items():
        first, *others = sorted(dict.fromkeys(places), key=lambda place: place not in refusals)
        subject = f'"{first}" and {counted(len(others), "other op")}' if others else f'"{first}"'
        refusal = refusals.get(first)
        cause = f" ({refusal.op}: {refusal.title})" if refusal else ""
        yield f"TT-NN does not run the usual lowering of {subject}{cause}, so this one {alternative.summary}"
