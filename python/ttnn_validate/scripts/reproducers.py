"""The files of `--repro`: for each root cause, a minimal module and its script."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..model.report import Report
from ..model.text import printable
from ..model.wording import counted
from ..reports.diagnostics import headline
from ..validation.inputs.graph import Graph
from ..validation.options import Options
from .file_names import file_stem
from .graph_script import graph_script


def reproducer_files(folder: str, checked: Sequence[tuple[Report, Options]]) -> Iterator[tuple[Path, str | bytes, str]]:
    """Each file's path and content, and what to tell the user of it."""
    taken: set[str] = set()
    for report, options in checked:
        for reproducer in report.reproducers:
            finding = report.findings[reproducer.finding]
            stem = _unused(f"{file_stem(report.file)}_line{finding.line}_{finding.kind}", taken)
            taken.add(stem)
            origin = f"line {finding.line} of {printable(Path(report.file).name)}"
            text = f"// From {origin}: {printable(headline(finding))}\n{reproducer.text}"
            remark = f"reproduces the {finding.kind} of line {finding.line} in {counted(reproducer.op_count, 'op')}"
            yield Path(folder, f"{stem}.mlir"), text, remark
            if reproducer.chip:
                from .accuracy.one_op import one_op_files

                yield from one_op_files(Path(folder, stem), text, reproducer, report=report, options=options)
                continue
            script = graph_script(f"{stem}.mlir", Graph.of_text(text), options, finding=finding)
            yield Path(folder, f"{stem}.py"), script, "makes the same calls with nothing but ttnn"


def _unused(stem: str, taken: set[str]) -> str:
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
