"""Decides whether the tensors of an export are a graph's arguments.

tt-xla writes those of every graph that it runs to the same files, so they are the last one's, and some left over.
"""

from __future__ import annotations

import os
from dataclasses import replace

from ....golden.arrays import Arrays, Stored, fits, read_arrays
from ....model.errors import InputError
from ....model.schedule import Schedule
from ....model.types import TensorType, Type


def exported_arguments(folder: str | os.PathLike[str], schedule: Schedule) -> Arrays:
    """One array for each argument. Raises `InputError` if they cannot be read, or are another graph's."""
    arrays = read_arrays(folder)
    entries = [entry for entry in schedule.entries if entry.function.public]
    if len(entries) != 1:
        raise InputError(f"the module has {len(entries)} public functions, and they are for one")
    by_key = {item.key: item for item in arrays.items}
    chosen = []
    for position, slot in enumerate(entries[0].inputs):
        item = by_key.get(f"arg{position}")
        if item is None:
            raise InputError(f"there is no arg{position}, so they are another graph's")
        _require_fit(item, schedule.types[slot])
        chosen.append(replace(item, key=f"{entries[0].function.name}/{item.key}"))
    return replace(arrays, items=tuple(chosen))


def _require_fit(item: Stored, type: Type) -> None:
    if not isinstance(type, TensorType) or not fits(item.shape, type.shape):
        raise InputError(f"{item.key} has the shape {list(item.shape)}, so they are another graph's")
    if (item.load().dtype.kind == "f") != type.dtype.is_float:
        raise InputError(f"{item.key} does not hold {type.dtype}, so they are another graph's")
