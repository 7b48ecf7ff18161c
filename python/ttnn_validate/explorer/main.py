"""What Model Explorer loads: an adapter, and two providers of overlays."""

from __future__ import annotations

import os
from typing import Any

import model_explorer
from model_explorer.config_editor import TextInputConfigEditor

from ..model.errors import InputError, UsageError, ValidationError
from ..model.report import Report
from ..model.schedule import Entry
from ..validation.inputs.graph import Graph, load_graph
from ..validation.inputs.sources import Source
from ..validation.validator import validate
from .nodes import graph_of
from .overlays import accuracy_overlays, memory_overlays

_ADAPTER = "ttnn_validate"
_MEMORY = "ttnn_validate_memory"
_ACCURACY = "ttnn_validate_pcc"
_GOLDEN_FILES = (
    ("inputs", "Inputs (default: those in the binary, else random)"),
    ("golden", "Expected outputs (default: those in the binary, else exact arithmetic)"),
    ("reference", "The TTIR before lowering (optional)"),
)


class TtnnAdapter(model_explorer.Adapter):  # type: ignore[misc]
    """Opens a file as one graph for each entry function."""

    metadata = model_explorer.AdapterMetadata(
        id=_ADAPTER,
        name="ttnn-validate",
        description="A TTNN graph, with its findings and its memory on a mock device",
        fileExts=["mlir", "ttnn", "ttnv"],
    )

    def convert(self, model_path: str, settings: dict[str, Any]) -> Any:
        schedule = _load(model_path).schedule
        report = validate(model_path, memory=True)
        graphs = [graph_of(entry, schedule, report) for entry in schedule.entries]
        return {"graphs": graphs}


def _provider(id: str, *, name: str, description: str, icon: str) -> Any:
    only_ours = model_explorer.NodeDataProviderFilter(adapterIds=[_ADAPTER])
    return model_explorer.NodeDataProviderMetadata(id, name, description, icon=icon, filter=only_ours)


class Overlays(model_explorer.NodeDataProvider):  # type: ignore[misc]
    """Colours a graph's nodes by memory or by PCC, when the user asks for it."""

    metadata = [  # noqa: RUF012 - Model Explorer wants a list
        _provider(_MEMORY, name="Memory", description="The peak of L1 and DRAM inside each op", icon="memory"),
        _provider(_ACCURACY, name="PCC", description="Each op's result against its golden", icon="percent"),
    ]

    def get_config_editors(self, provider_id: str) -> Any:
        files = _GOLDEN_FILES if provider_id == _ACCURACY else ()
        editors = [TextInputConfigEditor(id=name, label=label, help="A path on the server") for name, label in files]
        return model_explorer.GetConfigEditorsResult(editors)

    def run(self, provider_id: str, model_path: str, graph_id: str, config_values: dict[str, Any], graph: Any) -> Any:
        try:
            steps = _entry_named(graph_id, model_path).steps
            if provider_id == _MEMORY:
                report = _report_on(model_path, memory=True)
                return model_explorer.NodeDataProviderResult(memory_overlays(report, steps))
            report = _report_on(model_path, enable_golden=True, **_golden_files(config_values))
            return model_explorer.NodeDataProviderResult(accuracy_overlays(report, steps))
        except ValidationError as error:
            return model_explorer.NodeDataProviderResult(error=str(error))


def _golden_files(config_values: dict[str, Any]) -> dict[str, str]:
    """The paths that the user typed in, by option."""
    return {name: os.path.expanduser(config_values[name]) for name, _ in _GOLDEN_FILES if config_values.get(name)}


def _report_on(path: str, **options: Any) -> Report:
    report = validate(path, **options)
    if report.error:
        raise UsageError(report.error.message)
    return report


def _entry_named(name: str, path: str) -> Entry:
    for entry in _load(path).schedule.entries:
        if entry.function.name == name:
            return entry
    raise UsageError(f"{path} no longer defines @{name}; open it again")


def _load(path: str) -> Graph:
    try:
        return load_graph(Source(path).read())
    except InputError as error:
        where = f"{path}:{error.line}" if error.line else path
        raise InputError(f"{where}: {error}") from None
