"""The version and the files of the TT-NN that is in use."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..model.errors import DeviceError
from .builds import current_build

OLDEST_TTNN = (0, 77)
LINKED_FOLDERS = ("ttnn", "tt_metal", "runtime/hw")
"""The folders of the wheel that a runtime root links to."""
_NO_VERSION = "unknown"


def ttnn_version() -> str:
    """Raises `DeviceError` if there is no TT-NN, or it is too old."""
    build = current_build()
    version = build.foreign_version if build.is_foreign else _installed_version(build.package)
    # A build from source has no version, or that of some old tag. The worker's first op tests it all the same.
    if version is None or "dev" in version:
        return version or _NO_VERSION
    major_and_minor = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    if major_and_minor < OLDEST_TTNN:
        oldest = ".".join(map(str, OLDEST_TTNN))
        raise DeviceError(f"ttnn {version} skips its buffer checks on a mock device; install {oldest} or later")
    return version


def _installed_version(package: Path) -> str | None:
    # A wheel says it in the name of a folder. Importing what reads it properly would delay every worker's start.
    match list(package.parent.glob("ttnn-*.dist-info")):
        case [only]:
            return only.stem.removeprefix("ttnn-")

    import importlib.metadata

    try:
        return importlib.metadata.version("ttnn")
    except importlib.metadata.PackageNotFoundError:
        return None


def wheel_folder() -> Path:
    """The folder that holds the kernels' sources. Raises `DeviceError`."""
    return current_build().root


def link_wheel_into(runtime_root: Path) -> None:
    """Gives a runtime root all that TT-NN looks for there but the kernel compiler."""
    wheel = wheel_folder()
    for folder in LINKED_FOLDERS:
        (runtime_root / folder).parent.mkdir(parents=True, exist_ok=True)
        (runtime_root / folder).symlink_to(wheel / folder)


def suits_ttnn(folder: str | Path) -> bool:
    """TT-NN puts the paths of its runtime root and its cache into commands without quotes."""
    return re.fullmatch(r"[\w/.+-]+", os.fspath(folder), re.ASCII) is not None
