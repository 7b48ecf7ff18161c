"""The accuracy section of the terminal report."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.accuracy import VALUES_IN_WORDS, Accuracy, Score
from ..model.location import UNKNOWN_LOCATION
from ..model.text import shortened
from ..model.wording import counted, listed
from .kernels import kernel_lines
from .writer import Writer

_LISTED_OUTPUTS = 8
_LISTED_OPS = 3
_NAME_WIDTH = 48


def print_accuracy(writer: Writer, file: str, accuracy: Accuracy) -> None:
    writer.message(
        file, "accuracy", f"{VALUES_IN_WORDS[accuracy.values]} against {listed(accuracy.goldens or ['no golden'])}"
    )
    caution = "; made-up inputs can hide a fault" if accuracy.random_inputs else ""
    writer.line(f"  inputs: {accuracy.inputs}{caution}")
    if accuracy.kernels:
        for line in kernel_lines(accuracy.kernels):
            writer.line(f"  {line}")
    rows = [*_worst_outputs(accuracy), *_lossiest_ops(accuracy)]
    if rows:
        writer.table(("value", "PCC", "rel. RMS", "max. error", "bf16 alone", ""), rows)
    if len(accuracy.outputs) > _LISTED_OUTPUTS:
        writer.line(f"  ... and {counted(len(accuracy.outputs) - _LISTED_OUTPUTS, 'better output')}")


def _worst_outputs(accuracy: Accuracy) -> Iterator[tuple[str, ...]]:
    """In their own order."""
    has_several_functions = len({output.function for output in accuracy.outputs}) > 1
    worst = sorted(accuracy.outputs, key=lambda output: (output.passed, -output.rel_rms))[:_LISTED_OUTPUTS]
    for output in accuracy.outputs:
        if output in worst:
            name = f"@{output.function} {output.name}" if has_several_functions else output.name
            yield shortened(name, 2 * _NAME_WIDTH), *_figures(output, output.bf16_alone)


def _lossiest_ops(accuracy: Accuracy) -> Iterator[tuple[str, ...]]:
    if len(accuracy.ops) == 1:
        # Its row would repeat the output's.
        return
    lossy = [row for row in accuracy.ops if row.alone.rel_rms]
    lossy.sort(key=lambda row: -row.alone.rel_rms)
    for row in lossy[:_LISTED_OPS]:
        place = row.place
        name = "" if place.loc == UNKNOWN_LOCATION.name else f' "{shortened(place.loc, _NAME_WIDTH)}"'
        emulated = ", emulated" if accuracy.kernels and not accuracy.kernels.chip_at(row.step) else ""
        yield f"line {place.line}, {place.op}{name}, alone{emulated}", *_figures(row.alone)


def _figures(score: Score, bf16_alone: Score | None = None) -> tuple[str, ...]:
    by_rounding = f"{bf16_alone.rel_rms:.2g}" if bf16_alone else ""
    return f"{score.pcc:.6f}", f"{score.rel_rms:.2g}", f"{score.max_error:.3g}", by_rounding, score.remark
