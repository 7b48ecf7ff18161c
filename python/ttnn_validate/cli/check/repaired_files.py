"""Where `--fix` puts what it has repaired: in one file, or in a folder that mirrors the inputs."""

from __future__ import annotations

import os
from pathlib import Path

from ...model.errors import UsageError
from ...reports.outputs import STANDARD_OUTPUT
from ...validation.inputs.sources import STANDARD_INPUT
from ...validation.tasks import Plan

_SUFFIX = ".mlir"


def is_folder_for(path: str, plan: Plan) -> bool:
    """Whether the path that is given to `--fix` means a folder."""
    if path.endswith(os.sep) or os.path.isdir(path):
        return True
    if path and path != STANDARD_OUTPUT and not path.endswith(_SUFFIX):
        return len(plan.tasks) + len(plan.other_stages) > 1
    if len(plan.tasks) > 1:
        raise UsageError(f"--fix takes one graph for a file, and {len(plan.tasks)} are given; name a folder for them")
    return False


def mirrored_paths(folder: str, plan: Plan) -> dict[str, Path]:
    """By each graph's name, its path below what all of them share, moved into the folder."""
    originals = {task.source.name: _absolute(task.source.name) for task in plan.tasks}
    shared = os.path.commonpath([path.parent for path in originals.values()])
    return {name: Path(folder, _as_text_file(path).relative_to(shared)) for name, path in originals.items()}


def _absolute(name: str) -> Path:
    return Path(os.path.abspath("stdin" if name == STANDARD_INPUT else name))


def _as_text_file(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".gz").removesuffix(_SUFFIX) + _SUFFIX)
