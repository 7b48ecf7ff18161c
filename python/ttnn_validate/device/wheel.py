"""The installed ttnn wheel, as far as it can be known without importing it."""

from __future__ import annotations

import importlib.util
import os
import re
from pathlib import Path

from ..model.errors import DeviceError

OLDEST_TTNN = (0, 77)
LINKED_FOLDERS = ("ttnn", "tt_metal", "runtime/hw")
"""The folders of the wheel that a runtime root links to."""


def ttnn_version() -> str:
    """The installed wheel's version. Raises `DeviceError` if there is none, or it is too old."""
    import importlib.metadata

    try:
        version = importlib.metadata.version("ttnn")
    except importlib.metadata.PackageNotFoundError:
        raise DeviceError("the ttnn wheel is not installed; it needs Linux and CPython 3.12 or 3.10") from None
    major_and_minor = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    if major_and_minor < OLDEST_TTNN:
        oldest = ".".join(map(str, OLDEST_TTNN))
        raise DeviceError(f"ttnn {version} skips its buffer checks on a mock device; install {oldest} or later")
    return version


def wheel_folder() -> Path:
    """The folder of the `ttnn` package, which also holds the kernels' sources. Raises `DeviceError`."""
    spec = importlib.util.find_spec("ttnn")
    if not spec or not spec.origin:
        ttnn_version()
        raise DeviceError("the ttnn wheel is installed, but cannot be imported")
    return Path(spec.origin).parent.resolve()


def link_wheel_into(runtime_root: Path) -> None:
    """Gives a runtime root all that TT-NN looks for there but the kernel compiler."""
    wheel = wheel_folder()
    for folder in LINKED_FOLDERS:
        (runtime_root / folder).parent.mkdir(parents=True, exist_ok=True)
        (runtime_root / folder).symlink_to(wheel / folder)


def suits_ttnn(folder: str | Path) -> bool:
    """TT-NN puts the paths of its runtime root and its cache into commands without quotes."""
    return re.fullmatch(r"[\w/.+-]+", os.fspath(folder), re.ASCII) is not None
