"""Checks a model in one piece."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from ..model.errors import InputError
from ..model.report import Report
from ..reports.progress import ProgressBar
from ..validation.validator import Validator
from .blanks import real_tensors
from .capture import as_arguments, export_graph, name_of
from .choose import with_formats_that_pass
from .fallbacks import judge_with_fallbacks
from .files import ModelFiles
from .lower_graph import lower_graph
from .options import ModelOptions, changed


def check(
    model: Callable[..., Any],
    inputs: Any,
    options: ModelOptions | None = None,
    *,
    validator: Validator | None = None,
    **changes: Any,
) -> Report:
    """Check a module or a function, aten op by aten op, with its real weights and these inputs.

    `inputs` is a tensor, a list or tuple of arguments, or a mapping of keywords. Other keywords set fields of
    `ModelOptions`. A `validator` saves starting TT-NN anew. A model that cannot be exported, or that fails on these
    inputs, gives a report whose verdict is `invalid`.

    With meta or fake tensors, or `enable_golden=False`, only refusals and memory are checked.
    """
    options = changed(options, changes)
    files = ModelFiles(options)
    with real_tensors(), nullcontext(validator) if validator else Validator() as running:
        try:
            graph = export_graph(model, *as_arguments(inputs))
            with ProgressBar("aten ops", wanted=options.progress) as bar:
                lowered = lower_graph(graph, options, progress=bar.update)
        except InputError as error:
            report = Report.invalid(name_of(model), error)
        else:
            lowered, report = judge_with_fallbacks(lowered, options, running)
            report = with_formats_that_pass(report, graph, options, running)
            files.write_program(lowered)
    files.write_report(report)
    return report
