"""A script that runs each reference op next to its TTNN ops on a device, and the data that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import safetensors.numpy

from ...device.environment import MOCK_DESCRIPTOR_VARIABLE, DeviceKind
from ...device.target import choose_target
from ...golden.metrics import compare, describe
from ...host.exact import NotComputable
from ...model.accuracy import Accuracy
from ...model.errors import UsageError
from ...model.report import Report
from ...validation.analyses.accuracy.analysis import prepare_goldens
from ...validation.inputs.graph import Graph, load_graph
from ...validation.inputs.sources import Source
from ...validation.options import Options
from ..frame import FRAME_IMPORTS, device_prelude
from ..python_source import comment
from ..reproducers import file_stem
from . import frame
from .function import DataPrinter, FunctionWriter
from .library import Library


def accuracy_files(
    folder: str, checked: Sequence[tuple[Source, Report]], options: Options
) -> Iterator[tuple[Path, str | bytes | None, str]]:
    """Each file's path and content, and what to tell the user of it. There is no content if it cannot be written."""
    stems = [file_stem(report.file) for _, report in checked]
    for number, (source, report) in enumerate(checked):
        stem = stems[number] + f"_{number + 1}" * (stems.count(stems[number]) > 1) + "_accuracy"
        if report.accuracy is None:
            continue
        try:
            graph = load_graph(source.read()).only(options.functions)
            script, data = accuracy_script(report.file, graph, options, report.accuracy, f"{stem}.safetensors")
        except (NotComputable, UsageError) as reason:
            yield Path(folder, f"{stem}.py"), None, f"not written: {reason}"
            continue
        yield Path(folder, f"{stem}.py"), script, "compares each op with its reference on a device"
        yield Path(folder, f"{stem}.safetensors"), data, "holds the inputs of that script"


def accuracy_script(name: str, graph: Graph, options: Options, accuracy: Accuracy, data: str) -> tuple[str, bytes]:
    """The script, and the content of the file named `data` beside it. Raises `NotComputable`."""
    setup, library, printer = prepare_goldens(graph, options), Library(), DataPrinter()
    target = choose_target(graph.program, DeviceKind(options.device), options.device_options())
    if any(inputs.graph.mesh != (1, 1) for inputs in setup.functions):
        raise NotComputable("a script compares the values of one chip, and this graph is for a mesh")
    functions = [f"run_{number}" for number in range(len(setup.functions))]
    reference = setup.sources.reference.origin if setup.sources.reference else "the same ops in float32"
    # Python obeys "coding:" in a comment on the first two lines, so no text of the user's stands there.
    lines = ["#!/usr/bin/env python3", '"""Written by ttnn-validate. Needs only ttnn, NumPy and safetensors."""', ""]
    lines += [comment(f"Compares the TT-NN calls of {name} (t...) with {reference} (r...), group by group.")]
    lines += [comment(f"Inputs: {accuracy.inputs}."), "", "from __future__ import annotations", ""]
    body = []
    for function, inputs, goldens in zip(functions, setup.functions, setup.goldens, strict=True):
        printer.forget_names()
        writer = FunctionWriter(graph.schedule, inputs, library, printer)
        body += ["", "", f"def {function}(device, data, check):  {comment('@' + inputs.graph.entry.function.name)}"]
        body += [f"    {line}".rstrip() for line in writer.lines(goldens, accuracy, len(functions) > 1)]
    for metric in (compare, describe):
        library.name(metric)
    imports = {*(f"import {module}" for module in FRAME_IMPORTS), *frame.IMPORTS, *library.imports}
    lines += sorted(imports, key=lambda line: ("numpy" in line, line.startswith("from"), line))
    lines += [*body, "", frame.HARNESS.format(data=data, **asdict(accuracy.tolerance)), ""]
    lines += ["\n\n\n".join(library.definitions), "", frame.ARGUMENTS, device_prelude(target.setup)]
    ending = frame.ENDING.format(functions=", ".join(functions), mock_variable=MOCK_DESCRIPTOR_VARIABLE)
    return "\n".join(lines) + ending, safetensors.numpy.save(printer.arrays)
