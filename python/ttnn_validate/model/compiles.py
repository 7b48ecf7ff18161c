"""Tells from their names which of the files that tt-xla exports belong to one compile.

Under its `export_path` it writes `irs/STAGE[_MODEL]_MILLISECONDS.mlir` after each stage, and last
`fb[_MODEL]_MILLISECONDS.ttnn`. Each file has a time of its own, and a compile that fails just stops writing.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import MappingProxyType

IR_FOLDER = "irs"
DIALECTS = MappingProxyType(
    {
        "vhlo": "VHLO",
        "shlo": "StableHLO",
        "shlo_frontend": "StableHLO",
        "shlo_compiler": "StableHLO",
        "shlo_set_mesh_attr": "StableHLO",
        "shlo_compiler_cleaned": "StableHLO",
        "ttir": "TTIR",
        "ttnn": "TTNN",
        "ttnn_runtime": "TTNN",
        "fb": "TTNN",
    }
)
"""By stage, in the order in which they are written."""

_STAGES = tuple(DIALECTS)
_WITHOUT_MODEL_NAME = "shlo_compiler_cleaned"
_BINARY = "fb"
_FILE_NAME = re.compile(r"(?P<words>.+?)(?:_(?P<time>\d{1,20}))?\.(?P<ending>mlir|ttnn)(?:\.gz)?", re.DOTALL)
_EARLIEST_TIME = 10**12


@dataclass(frozen=True, slots=True)
class StageFile:
    """One exported file."""

    path: str
    export: str
    """The folder that was the `export_path`."""
    stage: str
    name: str
    """The `export_model_name` with the graph's number, as in `llama_g1`. Empty if none was given."""
    time: int

    @property
    def rank(self) -> int:
        return _STAGES.index(self.stage)


@dataclass
class Compile:
    """The files of one graph, in the order of their stages."""

    files: list[StageFile] = field(default_factory=list)

    @property
    def graph(self) -> StageFile:
        """The file that stands for it: the first that is TTNN, or else the last.

        Later ones have the same device code, but their CPU functions are LLVM, of which no values can be computed.
        """
        return next((file for file in self.files if DIALECTS[file.stage] == "TTNN"), self.files[-1])

    @property
    def reached_ttnn(self) -> bool:
        return DIALECTS[self.graph.stage] == "TTNN"

    @property
    def ttir(self) -> StageFile | None:
        return next((file for file in self.files if file.stage == "ttir"), None)

    def overlaps(self, other: Compile) -> bool:
        """Whether the two ran at once under one name, so that their files may have been mixed up."""
        first, others_first = self.files[0], other.files[0]
        if other is self or (first.export, first.name) != (others_first.export, others_first.name):
            return False
        return first.time < other.graph.time and others_first.time < self.graph.time


def stage_files(paths: Iterable[str]) -> list[StageFile]:
    """Those of the paths that are tt-xla's."""
    readings = [found for found in (list(_readings(path)) for path in paths) if found]
    # `ttnn_runtime_g0` might be the `ttnn` stage of a model `runtime`. The compile's other files tell.
    certain = {(found[0].export, found[0].name) for found in readings if len(found) == 1}
    return [next((each for each in found if (each.export, each.name) in certain), found[0]) for found in readings]


def compiles_of(files: Iterable[StageFile]) -> list[Compile]:
    """In the order in which they began."""
    compiles: list[Compile] = []
    by_name: dict[tuple[str, str], list[Compile]] = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.time, file.rank)):
        if file.stage == _WITHOUT_MODEL_NAME:
            continue
        namesakes = by_name[file.export, file.name]
        compile = _continued_by(file, namesakes)
        if compile is None:
            compile = Compile()
            namesakes.append(compile)
            compiles.append(compile)
        compile.files.append(file)
    return compiles


def _continued_by(file: StageFile, compiles: list[Compile]) -> Compile | None:
    """The compile that the file is the next of. None if it begins one."""
    waiting = [compile for compile in reversed(compiles) if compile.files[-1].rank < file.rank]
    if not waiting:
        return None
    newest = waiting[0]
    # One compile may end within the millisecond in which the next begins.
    if newest.files[-1].time == file.time and file.stage == _BINARY:
        return max(waiting, key=lambda compile: compile.files[-1].rank)
    return newest


def _readings(path: str) -> Iterator[StageFile]:
    """Each way to read the file's name, the longest stage first."""
    folder, file_name = os.path.split(path)
    parts = _FILE_NAME.fullmatch(file_name)
    if not parts:
        return
    time = int(parts["time"] or 0)
    is_in_irs = os.path.basename(os.path.abspath(folder)) == IR_FOLDER
    is_binary = parts["ending"] == "ttnn"
    is_beside_irs = is_binary and os.path.isdir(os.path.join(folder, IR_FOLDER))
    if not (is_in_irs or is_beside_irs or time >= _EARLIEST_TIME):
        return
    export = os.path.normpath(os.path.join(folder, os.pardir) if is_in_irs else folder)
    for stage in sorted(_STAGES, key=len, reverse=True):
        if (stage == _BINARY) == is_binary and f"{parts['words']}_".startswith(f"{stage}_"):
            yield StageFile(path, export, stage, name=parts["words"][len(stage) + 1 :], time=time)
