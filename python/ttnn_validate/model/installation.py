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
        for path in sorted((_PACKAGE / folder).rglob("*.py")):
            digest.update(path.read_bytes())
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
