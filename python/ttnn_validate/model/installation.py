"""Digests of the code that a cached answer came from."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@cache
def installation_digest(folders: tuple[str, ...], libraries: tuple[str, ...]) -> bytes:
    """Changes with any line in these folders of this package, and with any reinstallation of the libraries."""
    digest = hashlib.sha256(sys.version.encode())
    for folder in folders:
        for path in sorted(_sources_below(_PACKAGE / folder)):
            with open(path, "rb", buffering=0) as source:
                digest.update(source.readall())
    for library in libraries:
        digest.update(file_stamps(_library_files(library)))
    return digest.digest()


def file_stamps(paths: Iterable[Path]) -> bytes:
    """Changes if one of the files is replaced, and is quick to work out however large they are."""
    stamps = b""
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            stamps += os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}")
    return stamps


def _sources_below(folder: str | Path) -> Iterator[str]:
    """Every run pays for this, and `rglob` takes several times as long."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.path
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _sources_below(entry.path)


def _library_files(name: str) -> Iterator[Path]:
    top, *inner = name.split(".")
    spec = importlib.util.find_spec(top)
    if spec is None:
        return
    for folder in spec.submodule_search_locations or ():
        package = Path(folder, *inner).resolve()
        yield from sorted(package.parent.glob(f"{top}-*-info"))
        for pattern in ("__init__.py", "ir.py", "*.so", "build/lib*/*.so"):
            yield from sorted(package.glob(pattern))
