"""A script that runs each reference op next to its TTNN ops on a device, and the data that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import safetensors.numpy

from ...device.target import simulator_like
from ...host.exact import NotComputable
from ...model.accuracy import Accuracy
from ...model.errors import UsageError
from ...model.report import Report
from ...validation.analyses.accuracy.analysis import prepare_goldens
from ...validation.inputs.graph import Graph, load_graph
from ...validation.options import Options, target_for
from ...validation.tasks import Task
from ..file_names import file_stem
from ..frame import opening_lines
from ..python_source import comment, indented
from . import frame
from .data import DataPrinter
from .function import FunctionWriter
from .library import Library


def accuracy_files(
    folder: str, checked: Sequence[tuple[Task, Report]]
) -> Iterator[tuple[Path, str | bytes | None, str]]:
    """Each file's path and content, and what to tell the user of it. There is no content if it cannot be written."""
    stems = [file_stem(report.file) for _, report in checked]
    for position, (task, report) in enumerate(checked):
        if report.accuracy is None:
            continue
        stem = stems[position]
        if stems.count(stem) > 1:
            stem += f"_{position + 1}"
        stem += "_accuracy"
        try:
            graph = load_graph(task.source.read()).only(task.options.functions, task.options.residents)
            script, data = accuracy_script(
                report.file, graph, task.options, accuracy=report.accuracy, data_file=f"{stem}.safetensors"
            )
        except (NotComputable, UsageError) as reason:
            yield Path(folder, f"{stem}.py"), None, f"not written: {reason}"
            continue
        yield Path(folder, f"{stem}.py"), script, "compares each op with its reference on a device"
        yield Path(folder, f"{stem}.safetensors"), data, "holds the inputs of that script"


def accuracy_script(
    name: str, graph: Graph, options: Options, *, accuracy: Accuracy, data_file: str, chip: str | None = None
) -> tuple[str, bytes]:
    """The script, and the content of the data file beside it. Raises `NotComputable`.

    With `chip`, it is for that chip's simulator or a card, and never the mock.
    """
    setup = prepare_goldens(graph, options)
    device = target_for(graph.program, options).setup
    if chip:
        device = simulator_like(device, chip)
    if any(inputs.graph.mesh != (1, 1) for inputs in setup.functions):
        raise NotComputable("a script compares the values of one chip, and this graph is for a mesh")

    library = Library()
    printer = DataPrinter()
    functions = [f"run_{number}" for number in range(len(setup.functions))]
    body = []
    for function, inputs, goldens in zip(functions, setup.functions, setup.goldens, strict=True):
        printer.forget_names()
        writer = FunctionWriter(
            graph.schedule, inputs, library=library, printer=printer, retain_inputs=options.retain_inputs
        )
        origin = comment(f"@{inputs.graph.entry.function.name}")
        body += ["", "", f"def {function}(device, data, check):  {origin}"]
        body += indented(writer.lines(goldens, accuracy, qualified=len(functions) > 1))
    frame.add_metrics(library)

    reference = setup.sources.reference.origin if setup.sources.reference else "the same ops in float32"
    lines = [
        *opening_lines(needs="ttnn, NumPy and safetensors"),
        comment(f"Compares the TT-NN calls of {name} (t...) with {reference} (r...), group by group."),
        comment(f"Inputs: {accuracy.inputs}."),
        "",
        "from __future__ import annotations",
        "",
        *sorted(frame.imports(library), key=lambda line: ("numpy" in line, line.startswith("from"), line)),
        *body,
        "",
        frame.after_functions(
            functions, library=library, data_file=data_file, tolerance=accuracy.tolerance, setup=device
        ),
    ]
    return "\n".join(lines), safetensors.numpy.save(printer.arrays)
