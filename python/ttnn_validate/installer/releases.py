"""Which of Tenstorrent's releases suit this machine and this ttnn, and where they are."""

from __future__ import annotations

import contextlib
import os
import platform
import re
from dataclasses import dataclass

from ..device.simulator import LIBRARY_NAMES
from ..device.wheel import wheel_folder
from .base import InstallError

TTSIM_VERSION = "1.10.6"
MIRROR_VARIABLE = "TTNN_VALIDATE_MIRROR"
"""An address that stands for GitHub's."""

_GITHUB = "https://github.com"
_SFPI_PINS = "tt_metal/sfpi-version"
_ASSIGNMENT = re.compile(r"""^sfpi_(\w+)=['"]?([\w.+-]+)['"]?$""", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Release:
    """One file of a release."""

    project: str
    tag: str
    name: str
    sha256: str | None = None

    @property
    def version(self) -> str:
        return self.tag.removeprefix("v")

    @property
    def address(self) -> str:
        server = os.environ.get(MIRROR_VARIABLE) or _GITHUB
        return f"{server.rstrip('/')}/tenstorrent/{self.project}/releases/download/{self.tag}/{self.name}"


def sfpi_release() -> Release:
    """The archive that the wheel names for this machine."""
    path = wheel_folder() / _SFPI_PINS
    try:
        pins = dict(_ASSIGNMENT.findall(path.read_text(errors="replace")))
    except OSError as error:
        raise InstallError(f"cannot read {path}, which names ttnn's release of sfpi: {error.strerror}") from None
    machine = platform.machine()
    for system in (*_like_this_system(), "debian"):
        checksum = pins.get(f"{machine}_{system}_txz_hash")
        if checksum and "version" in pins and pins.get("hashtype") == "sha256":
            version = pins["version"]
            return Release("sfpi", version, f"sfpi_{version}_{machine}_{system}.txz", checksum)
    raise InstallError(f"{path} names no release of sfpi for {machine} with its SHA-256")


def ttsim_release(arch: str) -> Release:
    """The library that simulates this chip. Its checksum is not known."""
    name = LIBRARY_NAMES[arch]
    if platform.machine() == "aarch64":
        name = name.replace(".so", "_aarch64.so")
    return Release("ttsim", f"v{TTSIM_VERSION}", name)


def _like_this_system() -> list[str]:
    """This distribution of Linux, and those that it derives from."""
    with contextlib.suppress(OSError):
        described = platform.freedesktop_os_release()
        return [described["ID"], *described.get("ID_LIKE", "").split()]
    return []
