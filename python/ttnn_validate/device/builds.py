"""Which build of TT-NN the workers import: the one beside this package, or that of another Python."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..model.errors import DeviceError, UsageError
from ..model.installation import file_stamps

_OLDEST_PYTHON = [3, 10]
_PROBE_SECONDS = 60
_PROBE = """
import importlib.metadata, importlib.util, json, sys
spec = importlib.util.find_spec("ttnn")
versions = [found.version for found in importlib.metadata.distributions(name="ttnn")]
print(json.dumps([sys.version_info[:2], spec and spec.origin, versions]))
"""
LIBRARIES = ("*.so", "build/lib*/*.so")
_CHOSEN: ContextVar[Build | None] = ContextVar("Build", default=None)


@dataclass(frozen=True, slots=True)
class Build:
    """One installation of TT-NN, as far as it can be known without importing it."""

    python: str
    package: Path
    """The folder of the `ttnn` package."""
    root: Path
    """The folder with the kernels' sources: the package in a wheel, or the checkout that it was built in."""
    stamp: bytes
    """Changes when it is installed or built anew."""
    is_foreign: bool = False
    """It belongs to another Python than ours."""
    foreign_version: str | None = None


def current_build() -> Build:
    """The one that this thread or task uses. Raises `DeviceError` if there is none."""
    return _CHOSEN.get() or _own_build()


@contextmanager
def using_ttnn_of(python: str | os.PathLike[str] | None) -> Iterator[None]:
    """Uses that Python's TT-NN until the block ends. With None, it changes nothing. Raises `UsageError`."""
    if python is None:
        yield
        return
    token = _CHOSEN.set(_foreign_build(_executable(os.fspath(python))))
    try:
        yield
    finally:
        _CHOSEN.reset(token)


@cache
def _own_build() -> Build:
    spec = importlib.util.find_spec("ttnn")
    if not spec or not spec.origin:
        raise DeviceError("the ttnn wheel is not installed; it needs Linux and CPython 3.12 or 3.10")
    package = Path(spec.origin).parent.resolve()
    root = _root_of(package)
    return Build(sys.executable, package, root, _stamp(package, root))


def _executable(given: str) -> str:
    """For a path, a command's name or an environment's folder. Links stay, since an environment's Python is one."""
    path = os.path.join(given, "bin", "python") if os.path.isdir(given) else given
    found = shutil.which(path)
    if found is None:
        raise UsageError(f"{given}: this is neither a Python that can be run, nor an environment with a bin/python")
    return os.path.abspath(found)


@cache
def _foreign_build(python: str) -> Build:
    python_version, origin, versions = _probe(python)
    if python_version < _OLDEST_PYTHON:
        raise UsageError(f"{python}: this Python is older than 3.10")
    if not origin:
        raise UsageError(f"{python}: this Python has no ttnn")
    package = Path(origin).parent.resolve()
    root = _root_of(package)
    version = versions[0] if versions else None
    return Build(python, package, root, _stamp(package, root), is_foreign=True, foreign_version=version)


def _probe(python: str) -> tuple[list[int], str | None, list[str]]:
    try:
        # Python would take a `ttnn` in the working folder for the installed one.
        done = subprocess.run(
            [python, "-c", _PROBE], stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=_PROBE_SECONDS
        )
        python_version, origin, versions = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"{python}: cannot run it: {getattr(error, 'strerror', None) or 'it did not end'}") from None
    except (IndexError, TypeError, ValueError):
        raise UsageError(f"{python}: this is not a Python of version 3.10 or later") from None
    return python_version, origin, versions


def _root_of(package: Path) -> Path:
    """In a checkout of tt-metal, the package is `ttnn/ttnn`."""
    checkout = package.parent.parent
    if not (package / "tt_metal").is_dir() and (checkout / "tt_metal").is_dir():
        return checkout
    return package


def _stamp(package: Path, root: Path) -> bytes:
    files = {package / "__init__.py"}
    for folder in (package, root):
        for pattern in LIBRARIES:
            files.update(folder.glob(pattern))
    return file_stamps(sorted(files))
