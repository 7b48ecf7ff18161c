"""What Model Explorer loads: an adapter, and two providers of overlays."""

from __future__ import annotations

import os
from typing import Any

import model_explorer
from model_explorer.config_editor import TextInputConfigEditor

from ..model.errors import InputError, UsageError, ValidationError
from ..validation.inputs.graph import Graph, load_graph
from ..validation.inputs.sources import Source
from ..validation.validator import validate
from .nodes import graph_of
from .overlays import accuracy_overlays, memory_overlays

_ADAPTER, _MEMORY, _ACCURACY = "ttnn_validate", "ttnn_validate_memory", "ttnn_validate_pcc"
_GOLDEN_FILES = (
    ("inputs", "Inputs (default: those in the binary, else random)"),
    ("golden", "Expected outputs (default: those in the binary, else exact arithmetic)"),
    ("reference", "The TTIR before lowering (optional)"),
)


class TtnnAdapter(model_explorer.Adapter):  # type: ignore[misc]
    metadata = model_explorer.AdapterMetadata(
        id=_ADAPTER,
        name="ttnn-validate",
        description="A TTNN graph, with its findings and its memory on a mock device",
        fileExts=["mlir", "ttnn", "ttnv"],
    )

    def convert(self, model_path: str, settings: dict[str, Any]) -> Any:
        schedule, report = _load(model_path).schedule, validate(model_path, memory=True)
        graphs = [graph_of(entry, schedule, report) for entry in schedule.entries]
        return {"graphs": graphs}


def _provider(id: str, name: str, description: str, icon: str) -> Any:
    only_ours = model_explorer.NodeDataProviderFilter(adapterIds=[_ADAPTER])
    return model_explorer.NodeDataProviderMetadata(id, name, description, icon=icon, filter=only_ours)


class Overlays(model_explorer.NodeDataProvider):  # type: ignore[misc]
    metadata = [  # noqa: RUF012 - Model Explorer wants a list
        _provider(_MEMORY, "Memory", "The peak of L1 and DRAM inside each op", "memory"),
        _provider(_ACCURACY, "PCC", "Each op's result against its golden", "percent"),
    ]

    def get_config_editors(self, provider_id: str) -> Any:
        files = _GOLDEN_FILES if provider_id == _ACCURACY else ()
        editors = [TextInputConfigEditor(id=name, label=label, help="A path on the server") for name, label in files]
        return model_explorer.GetConfigEditorsResult(editors)

    def run(self, provider_id: str, model_path: str, graph_id: str, config_values: dict[str, Any], graph: Any) -> Any:
        try:
            entry = next((e for e in _load(model_path).schedule.entries if e.function.name == graph_id), None)
            if entry is None:
                raise UsageError(f"{model_path} no longer defines @{graph_id}; open it again")
            files = {name: os.path.expanduser(path) for name, _ in _GOLDEN_FILES if (path := config_values.get(name))}
            wanted = {"memory": True} if provider_id == _MEMORY else {"enable_golden": True, **files}
            report = validate(model_path, None, **wanted)
            if report.error:
                raise UsageError(report.error.message)
            overlays = memory_overlays if provider_id == _MEMORY else accuracy_overlays
            return model_explorer.NodeDataProviderResult(overlays(report, entry.steps))
        except ValidationError as error:
            return model_explorer.NodeDataProviderResult(error=str(error))


def _load(path: str) -> Graph:
    try:
        return load_graph(Source(path).read())
    except InputError as error:
        raise InputError(f"{path}{f':{error.line}' if error.line else ''}: {error}") from None
