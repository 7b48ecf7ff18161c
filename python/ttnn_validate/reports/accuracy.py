"""The accuracy section of the terminal report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..model.accuracy import Accuracy, Score
from ..model.text import shortened
from ..model.wording import counted, listed

if TYPE_CHECKING:
    from .terminal import Terminal

_LISTED_OUTPUTS, _LISTED_OPS, _NAME_WIDTH = 8, 3, 48


def print_accuracy(terminal: Terminal, file: str, accuracy: Accuracy) -> None:
    values = "emulated values" if accuracy.values == "emulated" else "the device's values"
    terminal.message(file, "accuracy", f"{values} against {listed(accuracy.goldens or ['no golden'])}")
    terminal.line(f"  inputs: {accuracy.inputs}", "; made-up inputs can hide a fault" * bool(accuracy.random_inputs))
    several = len({output.function for output in accuracy.outputs}) > 1
    worst = sorted(accuracy.outputs, key=lambda output: (output.passed, -output.rel_rms))[:_LISTED_OUTPUTS]
    rows = [
        (f"@{output.function} " * several + output.name, *_figures(output))
        for output in accuracy.outputs
        if output in worst
    ]
    lossy = sorted((row for row in accuracy.ops if row.alone.rel_rms), key=lambda row: -row.alone.rel_rms)
    for row in lossy[:_LISTED_OPS] if len(accuracy.ops) > 1 else ():
        name = "" if row.place.loc == "unknown" else f' "{shortened(row.place.loc, _NAME_WIDTH)}"'
        rows.append((f"line {row.place.line}, {row.place.op}{name}, alone", *_figures(row.alone)))
    if rows:
        terminal.table(("value", "PCC", "rel. RMS", "max. error", ""), rows)
    if len(accuracy.outputs) > _LISTED_OUTPUTS:
        terminal.line(f"  ... and {counted(len(accuracy.outputs) - _LISTED_OUTPUTS, 'better output')}")


def _figures(score: Score) -> tuple[str, ...]:
    return f"{score.pcc:.6f}", f"{score.rel_rms:.2g}", f"{score.max_error:.3g}", score.remark
