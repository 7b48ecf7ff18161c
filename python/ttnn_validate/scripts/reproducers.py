"""The files of `--repro`: for each root cause, a minimal module and its script."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ..model.report import Report
from ..model.text import printable
from ..model.wording import counted
from ..reports.diagnostics import headline
from ..validation.inputs.graph import Graph
from ..validation.options import Options
from .graph_script import graph_script


def reproducer_files(folder: str, reports: Sequence[Report], options: Options) -> Iterator[tuple[Path, str, str]]:
    """Each file's path and content, and what to tell the user of it."""
    taken: set[str] = set()
    for report in reports:
        for reproducer in report.reproducers:
            finding = report.findings[reproducer.finding]
            stem = f"{file_stem(report.file)}_line{finding.line}_{finding.kind}"
            stem = next(name for n in count(1) if (name := stem + f"_{n}" * (n > 1)) not in taken)
            taken.add(stem)
            text = (
                f"// From line {finding.line} of {printable(Path(report.file).name)}: {printable(headline(finding))}\n"
            )
            text += reproducer.text
            remark = f"reproduces the {finding.kind} of line {finding.line} in {counted(reproducer.op_count, 'op')}"
            yield Path(folder, f"{stem}.mlir"), text, remark
            script = graph_script(f"{stem}.mlir", Graph.of_text(text), options, finding)
            yield Path(folder, f"{stem}.py"), script, "makes the same calls with nothing but ttnn"


def file_stem(name: str) -> str:
    """A name that is safe as part of another."""
    return re.sub(r"\W+", "_", Path(name.removesuffix(".gz")).stem).strip("_")[:80] or "graph"
