"""What can be told of sfpi and of a library before a kernel is run."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from pathlib import Path
from types import MappingProxyType

from ..device.simulator import COMPILER_IN_SFPI
from .base import InstallError

_VERSION = re.compile(r"sfpi:([\w.+-]+)")
_LOADER_ERROR = re.compile(r"error while loading shared libraries: .*|version `GLIBC\S*' not found")
_MISSING_PROGRAM = re.compile(r"cannot execute [^:\n]*")
_ELF_MAGIC = b"\x7fELF"
_ELF_SHARED_OBJECT = 3
_ELF_MACHINES = MappingProxyType({"x86_64": 62, "aarch64": 183})
_SYSTEM_LIBRARIES = "it needs a recent C library, MPC, MPFR and GMP (libmpc3 on Debian and Ubuntu, libmpc on Fedora)"


def sfpi_version(sfpi: Path) -> str | None:
    """As its compiler states it, if it does."""
    try:
        found = _VERSION.search(_run_compiler(sfpi, "--version").stdout)
    except OSError:
        return None
    return found[1] if found else None


def require_working_sfpi(sfpi: Path) -> None:
    """Has it compile an empty file, to see that its programs load. Its flags vary, so the rest is left to the proof."""
    try:
        done = _run_compiler(sfpi, "-mcpu=tt-wh", "-fsyntax-only", "-x", "c++", os.devnull)
    except OSError as error:
        raise InstallError(f"the compiler in {sfpi} cannot be started: {error.strerror}") from None
    if found := _LOADER_ERROR.search(done.stderr):
        raise InstallError(f"sfpi does not run on this machine: {found[0]}; {_SYSTEM_LIBRARIES}")
    if found := _MISSING_PROGRAM.search(done.stderr):
        raise InstallError(f"sfpi is damaged: it {found[0]}; --reinstall fetches it again")


def require_library(file: Path, origin: str) -> None:
    """A proxy may answer with a page of its own, and call that a success."""
    with open(file, "rb") as stream:
        header = stream.read(20)
    kind = int.from_bytes(header[16:18], "little")
    machine = int.from_bytes(header[18:20], "little")
    if not header.startswith(_ELF_MAGIC) or kind != _ELF_SHARED_OBJECT:
        raise InstallError(f"{origin} is no ELF library")
    if machine != _ELF_MACHINES.get(platform.machine(), machine):
        raise InstallError(f"{origin} is a library for another processor than this {platform.machine()}")


def _run_compiler(sfpi: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [os.fspath(sfpi / COMPILER_IN_SFPI), *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
