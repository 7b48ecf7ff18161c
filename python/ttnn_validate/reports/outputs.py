"""Where reports go: atomically, and never over an input."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from ..model.errors import UsageError
from ..model.files import write_atomically

STANDARD_OUTPUT = "-"
_STANDARD_INPUT = "/dev/stdin"
PathLike = str | os.PathLike[str]


class Outputs:
    """The files that one command writes."""

    def __init__(self, inputs: Iterable[PathLike | None] = ()) -> None:
        """An input of `-` stands for the file behind standard input, if there is one."""
        self._inputs: set[object] = set()
        for path in inputs:
            if path is not None:
                self._inputs.add(_identity(_STANDARD_INPUT if path == "-" else path))
        self._claimed: set[object] = set()

    def claim(self, *paths: PathLike | None) -> None:
        """Refuse now, before the work is done, what could not be written after it."""
        for path in paths:
            if path is not None:
                self._claim(path)

    def _claim(self, path: PathLike) -> None:
        identity = path if path == STANDARD_OUTPUT else _identity(path)
        if identity in self._claimed and os.fspath(path) != os.devnull:
            raise UsageError(f"{path}: two outputs would go there")
        self._claimed.add(identity)
        if path == STANDARD_OUTPUT:
            return
        self._refuse_input(path)
        if os.path.isdir(path) or not os.fspath(path):
            raise UsageError(f"{path}: cannot write it: it is a folder")
        _require_folder(Path(path).parent, path, exists=os.path.exists(path))

    def claim_folders(self, *folders: PathLike) -> None:
        for folder in folders:
            _require_folder(Path(folder), folder, exists=False)

    def claim_removal(self, folder: Path) -> None:
        """Refuse to remove a folder that holds an input."""
        for path in folder.rglob("*"):
            if _identity(path) in self._inputs:
                raise UsageError(f"{path}: this is an input, and will not be removed; choose another folder")

    def write(self, path: PathLike, content: str | bytes) -> None:
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        if path == STANDARD_OUTPUT:
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            return
        self._refuse_input(path)
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(Path(path), data)
        except OSError as error:
            raise UsageError(f"{path}: cannot write it: {error.strerror}") from None

    def _refuse_input(self, path: PathLike) -> None:
        if _identity(path) in self._inputs and os.path.isfile(path):
            raise UsageError(f"{path}: this is an input, and will not be written over; choose another name")


def _identity(path: PathLike) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.abspath(path)
    return status.st_dev, status.st_ino


def _require_folder(folder: Path, output: PathLike, exists: bool) -> None:
    nearest = next((parent for parent in (folder, *folder.parents) if os.path.exists(parent)), folder)
    if not os.path.isdir(nearest):
        raise UsageError(f"{output}: cannot write it: {nearest} is not a folder")
    if not exists and not os.access(nearest, os.W_OK):
        raise UsageError(f"{output}: cannot write it: no permission to write in {nearest}")
