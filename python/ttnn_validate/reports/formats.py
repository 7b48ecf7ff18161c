"""A choice of formats in words: the chosen beside the uniform ones, and each weight's error against its bytes."""

from __future__ import annotations

from collections import Counter

from ..model.formats import FORMAT_NAMES, FORMATS, ChosenWeight, FormatChoice, FormatRun
from ..model.wording import counted, listed, size
from .writer import Writer

_RUN_HEADING = ("formats", "bytes", "PCC", "relative RMS", "")
_WEIGHT_HEADING = ("format", "bytes saved", *(f"error in {name}" for name in FORMAT_NAMES.values()), "weight")


def print_formats(writer: Writer, file: str, choice: FormatChoice) -> None:
    if choice.weights:
        writer.message(file, "formats", "each weight, with the relative RMS that it alone gives the worst output")
        writer.table(_WEIGHT_HEADING, [_weight_row(weight) for weight in choice.weights])
    writer.message(file, "formats", _summary(choice))
    runs = filter(None, (*choice.uniform, choice.chosen, choice.holdout))
    writer.table(_RUN_HEADING, [_run_row(run) for run in runs])
    for note in choice.notes:
        writer.message(file, "note", note)
    for warning in choice.warnings:
        writer.message(file, "warning", warning)
    if choice.problem:
        writer.message(file, "error", choice.problem)


def _summary(choice: FormatChoice) -> str:
    trials = counted(choice.trials, "emulated trial")
    if choice.chosen is None:
        return f"none chosen, after {trials}"
    counts = Counter(weight.format for weight in choice.weights)
    shares = listed(f"{counts[dtype]:,} in {name}" for dtype, name in FORMAT_NAMES.items() if counts[dtype])
    return f"{size(choice.chosen.bytes)} for {counted(len(choice.weights), 'weight')} ({shares}), after {trials}"


def _run_row(run: FormatRun) -> tuple[str | int, ...]:
    return run.name, run.bytes, f"{run.pcc:.6f}", f"{run.rel_rms:.4f}", "passes" if run.passed else "does not pass"


def _weight_row(weight: ChosenWeight) -> tuple[str | int, ...]:
    saved = weight.costs[0].bytes - weight.costs[FORMATS.index(weight.format)].bytes
    errors = (f"{cost.error:.2g}" for cost in weight.costs)
    return FORMAT_NAMES[weight.format], saved, *errors, ", ".join(weight.names)
