"""Checks a model in one piece."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..model.errors import InputError
from ..model.report import Report
from ..validation.validator import Validator
from .capture import as_arguments, export_graph, name_of
from .judge import judge
from .lower_graph import lower_graph
from .options import ModelOptions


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
    """
    options = replace(options or ModelOptions(), **changes)
    try:
        lowered = lower_graph(export_graph(model, *as_arguments(inputs)), options)
    except InputError as error:
        return Report.invalid(name_of(model), error)
    if validator:
        return judge(lowered, options, validator)
    with Validator() as validator:
        return judge(lowered, options, validator)
