"""The script for a bug report on one kernel: the op, the operands that it got, and what it should give."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import safetensors.numpy

from ...model.chips import CHIP_NAMES
from ...model.report import Report, Reproducer
from ...validation.inputs.graph import Graph
from ...validation.options import Options
from .script import accuracy_script


def one_op_files(
    stem: Path, text: str, reproducer: Reproducer, *, report: Report, options: Options
) -> Iterator[tuple[Path, str | bytes, str]]:
    """Each file's path and content, and what to tell the user of it. `text` is the module, which is `stem.mlir`."""
    assert reproducer.chip and report.accuracy
    arguments = safetensors.numpy.load(reproducer.data)
    data_file = stem.with_suffix(".safetensors")
    finding = report.findings[reproducer.finding]
    script, data = accuracy_script(
        f"{stem.name}.mlir",
        Graph.of_text(text),
        replace(options, inputs=arguments or None, golden=None, reference=None, functions=()),
        accuracy=replace(report.accuracy, blames=(), inputs=f"those that the op on line {finding.line} got"),
        data_file=data_file.name,
        chip=reproducer.chip,
    )
    where = f"the simulator of {CHIP_NAMES[reproducer.chip]}"
    yield stem.with_suffix(".py"), script, f"shows it on {where}, or on a card, without this tool"
    yield data_file, data, "holds its operands, for that script or for --kernels --inputs"
