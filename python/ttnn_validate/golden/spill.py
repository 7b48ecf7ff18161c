"""Keeps large values on disk between the ops that read them, for a function that the host's memory cannot hold."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..host.exact import Array
from ..model.files import cache_folder
from .versions import Versions

_LEAST_BYTES = 64 << 20


def free_disk_bytes() -> int:
    try:
        return shutil.disk_usage(_folder()).free
    except OSError:
        return 0


def spilled(value: Versions) -> Versions:
    """The same, with its arrays mapped from files that have no name. Versions that were one array stay one."""
    arrays = {id(array): array for array in (value.exact, value.actual, value.plain)}
    mapped = {key: _mapped(array) for key, array in arrays.items()}
    return replace(value, exact=mapped[id(value.exact)], actual=mapped[id(value.actual)], plain=mapped[id(value.plain)])


def _mapped(array: Array) -> Array:
    if array.nbytes < _LEAST_BYTES or not array.flags.c_contiguous or _is_on_disk(array):
        return array
    with tempfile.TemporaryFile(dir=_folder()) as file:
        array.tofile(file)
        file.flush()
        return np.memmap(file, array.dtype, "r", shape=array.shape).view(type(array))


def _is_on_disk(array: object) -> bool:
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    return isinstance(array, np.memmap)


def _folder() -> Path:
    """Not the temporary folder, which is often in memory itself."""
    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
