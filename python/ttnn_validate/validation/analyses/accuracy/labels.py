"""What the model calls each result of its functions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ....ir.module import parse_module
from ....model.accuracy import OUTPUT_NAMES
from ....model.errors import InputError
from ...inputs.graph import Graph

_NAMING_ATTRIBUTES = ("ttir.name", "jax.result_info")
_ONLY_A_POSITION = re.compile(r"(result|output)?(_?\d+|\[\d+\])?")


def result_labels(graph: Graph) -> dict[str, list[str]]:
    """For each function that names any of its results, a name or an empty string for each."""
    labels = dict(_from_signatures(graph))
    for function in graph.program.functions:
        names = function.attributes.get(OUTPUT_NAMES)
        if isinstance(names, tuple):
            labels[function.name] = [str(name) for name in names]
    return labels


def _from_signatures(graph: Graph) -> Iterator[tuple[str, list[str]]]:
    source = graph.program.source
    if not any(attribute in source for attribute in _NAMING_ATTRIBUTES):
        return
    try:
        module = graph.module or parse_module(source)
    except InputError:
        # A binary runs without the text that it embeds.
        return
    for function in _functions_in(module.mlir.operation):
        fields = function.attributes
        if "res_attrs" in fields:
            yield fields["sym_name"].value, [_label(attributes) for attributes in fields["res_attrs"]]


def _functions_in(container: Any) -> Iterator[Any]:
    for region in container.regions:
        for block in region:
            for view in block:
                if view.operation.name == "func.func":
                    yield view.operation
                else:
                    yield from _functions_in(view.operation)


def _label(attributes: Any) -> str:
    for key in _NAMING_ATTRIBUTES:
        name = getattr(attributes[key], "value_bytes", b"").decode(errors="replace") if key in attributes else ""
        if not _ONLY_A_POSITION.fullmatch(name):
            return name
    return ""
