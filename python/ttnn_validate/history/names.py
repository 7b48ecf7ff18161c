"""Names and messages without the parts that change at every compile."""

from __future__ import annotations

import os
import re
from pathlib import PurePath

from ..model.compiles import stage_files

_BLANK = "#"
_DAY = r"20\d\d[-_]?(?:0[1-9]|1[0-2])[-_]?(?:0[1-9]|[12]\d|3[01])"
_TIME_OF_DAY = r"[T_ -]?\d\d[-_:.]?\d\d(?:[-_:.]?\d\d)?Z?"
_TIMESTAMP = re.compile(rf"(?<!\d)(?:{_DAY}(?:{_TIME_OF_DAY})?|\d{{10,}})(?!\d)")
_RUN_ID = re.compile(r"(?<![a-z])run[0-9a-f]{4}(?![0-9a-z])")
"""tt-xla's benchmarks put one in the name of each export."""
_GRAPH_NUMBER = re.compile(r"(?:^|_)g\d+$|^graph_\d+$")
_SERIAL_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?![\d\]/]|\.[A-Za-z])")
"""As in `dot.123` and `model.py:42`, but not `conv2`, `layers.3.mlp`, `layers_3/mlp` or `layers[3]`."""
_NUMBER = re.compile(r"0x[0-9a-fA-F]+|(?<![A-Za-z\d_])\d+(?:[.,]\d+)*")
_SHAPE = re.compile(r"tensor<((?:\d+x)*)")


def stable_path(file: str, *, with_model_name: bool = True) -> tuple[str, ...]:
    """The parts of a graph's path. Those of an export's graphs say neither their stage nor their number."""
    exported = stage_files([file])
    if not exported:
        return tuple(map(_without_times, PurePath(os.path.normpath(file)).parts))
    parts = (*PurePath(exported[0].export).parts, exported[0].name if with_model_name else "")
    return tuple(_GRAPH_NUMBER.sub("", _without_times(part)) for part in parts)


def time_of_compile(file: str) -> int:
    """Sorts the graphs of an export as they were compiled. 0 for any other file."""
    exported = stage_files([file])
    return exported[0].time if exported else 0


def stable_loc(loc: str) -> str:
    return _SERIAL_NUMBER.sub(_BLANK, loc)


def stable_message(message: str) -> str:
    return _NUMBER.sub(_BLANK, " ".join(message.split()))


def shapes_in(ir: str) -> tuple[str, ...]:
    return tuple(_SHAPE.findall(ir))


def _without_times(name: str) -> str:
    return _RUN_ID.sub(_BLANK, _TIMESTAMP.sub(_BLANK, name))
