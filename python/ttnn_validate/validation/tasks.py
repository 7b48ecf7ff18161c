"""From the paths that a user gives to the graphs that are to be checked, each with its own options."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.compiles import DIALECTS, Compile, compiles_of, stage_files
from ..model.files import array_files
from ..model.report import InputProblem, Report, Verdict
from .inputs.sources import Source
from .options import Options
from .unchecked import never_compiled

_TENSOR_FOLDER = "tensors"
_CODEGEN_FOLDER = re.compile(r"graph_\d+")
"""tt-xla's code generators give each graph such a folder, with a further copy of its module."""
_CODEGEN_COPY = "ttnn.mlir"
_MIXED_UP = "another compile of the same name ran at the same time, so its TTIR is not known and was not compared with"


@dataclass(frozen=True, slots=True)
class Task:
    """One graph to check."""

    source: Source
    options: Options
    export: str | None = None
    """The folder of the model that it is part of."""
    notes: tuple[str, ...] = ()
    """For its report."""
    report: Report | None = None
    """Set if there is nothing to run."""

    def with_notes(self, report: Report) -> Report:
        return report if report.error else replace(report, notes=(*report.notes, *self.notes))


@dataclass(frozen=True, slots=True)
class Plan:
    """What is to be done with a list of files."""

    tasks: Sequence[Task]
    other_stages: Sequence[Report]
    """The files of exports that do not stand for their graph. Each has its dialect in `error`."""


def make_plan(sources: Sequence[Source], options: Options) -> Plan:
    """Each file is a graph, but in a folder the files of one of tt-xla's compiles are one together."""
    by_name = {source.name: source for source in sources}
    files = stage_files(source.name for source in sources if source.in_folder and not source.obstacle)
    compiles = compiles_of(files)
    exported = {}
    for compile in compiles:
        source = by_name[compile.graph.path]
        exported[source.name] = _export_task(source, compile, compiles, options)
    dialects = {file.path: DIALECTS[file.stage] for file in files}
    dialects.update(dict.fromkeys(_codegen_copies(sources, compiles), "TTNN"))

    tasks = []
    other_stages = []
    for source in sources:
        if source.name in exported:
            tasks.append(exported[source.name])
        elif source.name in dialects:
            problem = InputProblem("another file stands for its graph", dialect=dialects[source.name])
            other_stages.append(Report(source.name, Verdict.INVALID, error=problem))
        else:
            tasks.append(Task(source, options))
    return Plan(tasks, other_stages)


def _export_task(source: Source, compile: Compile, compiles: Sequence[Compile], options: Options) -> Task:
    export = compile.graph.export
    is_codegen = _CODEGEN_FOLDER.fullmatch(os.path.basename(export))
    task = Task(source, replace(options, retain_inputs=True), export=os.path.dirname(export) if is_codegen else export)
    if not compile.reached_ttnn:
        return replace(task, report=never_compiled(source.name, DIALECTS[compile.graph.stage], strict=options.strict))
    if not options.compares_goldens:
        return task

    tensors = os.path.join(export, _TENSOR_FOLDER)
    if options.inputs is None and array_files(Path(tensors)):
        task = replace(task, options=replace(task.options, exported_inputs=tensors))
    if options.reference is not None:
        return task
    if compile.ttir is None:
        return replace(task, notes=("the export has no TTIR for it, so its lowering was not checked",))
    if any(map(compile.overlaps, compiles)):
        return replace(task, notes=(_MIXED_UP,))
    return replace(task, options=replace(task.options, reference=compile.ttir.path))


def _codegen_copies(sources: Sequence[Source], compiles: Sequence[Compile]) -> Iterator[str]:
    exports = {compile.graph.export for compile in compiles if compile.reached_ttnn}
    for source in sources:
        folder, name = os.path.split(os.path.normpath(source.name))
        is_named_as_copy = name == _CODEGEN_COPY and _CODEGEN_FOLDER.fullmatch(os.path.basename(folder))
        if source.in_folder and is_named_as_copy and folder in exports:
            yield source.name
