"""Fills a new set with its parts, and fetches only those that the user does not have yet."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..device.simulator import (
    COMPILER_IN_SFPI,
    LIBRARY_NAMES,
    SIMULATOR_VARIABLE,
    is_sfpi,
    named_library,
    named_sfpi,
    system_sfpi,
)
from ..model.chips import CHIP_NAMES
from ..model.text import printable
from . import trees
from .base import InstallError, Listener
from .download import checked_sha256, download, file_sha256, shown_address
from .home import SFPI, Home
from .manifest import Record, read_manifest, write_manifest
from .programs import require_library, sfpi_version
from .releases import Release, sfpi_release, ttsim_release


@dataclass(frozen=True, slots=True)
class Wish:
    """What the user asks of the installer."""

    source: Path | None = None
    """A folder with the parts. Nothing is downloaded then."""
    reinstall: bool = False
    """Neither an installed part nor the system's sfpi is good enough."""


class NewSet:
    """An installation that is not the current one yet."""

    def __init__(self, home: Home, wish: Wish, listener: Listener) -> None:
        self.folder = home.new_folder("set")
        self._home = home
        self._wish = wish
        self._listener = listener
        self._downloads = home.new_folder("downloads")
        self._earlier = read_manifest(home.link) if home.current else {}
        self._records: dict[str, Record] = {}

    def fill(self) -> None:
        # The small parts first, so that what is wrong with them shows at once.
        for arch in LIBRARY_NAMES:
            self._add_library(arch)
        self._add_sfpi()
        write_manifest(self.folder, self._records)

    def _add_library(self, arch: str) -> None:
        name = LIBRARY_NAMES[arch]
        title = f"ttsim for {CHIP_NAMES[arch]}"
        release = ttsim_release(arch)
        if own := named_library().get(arch):
            self._listener.say(f"{title}: using yours, {own}, which {SIMULATOR_VARIABLE} names")
            self._keep(name)
        elif self._wish.source:
            self._copy_library(name, _find(self._wish.source, release.name, name))
        elif self._is_current(name, release) and not self._wish.reinstall:
            self._listener.say(f"{title}: {release.version} is up to date")
            self._keep(name)
        else:
            self._download_library(name, release)

    def _copy_library(self, name: str, file: Path) -> None:
        require_library(file, origin=str(file))
        self._listener.say(f"copying {file}")
        shutil.copy2(file, self.folder / name)
        self._records[name] = Record(printable(str(file)), None, file_sha256(self.folder / name))

    def _download_library(self, name: str, release: Release) -> None:
        origin = shown_address(release)
        file = download(release, self._downloads, self._listener)
        require_library(file, origin)
        earlier = self._earlier.get(name)
        seen = earlier.sha256 if earlier and earlier.version == release.version else None
        authority = f"the same release had when it was installed; to accept that, remove {self._home.link}"
        checksum = checked_sha256(file, seen, origin=origin, authority=authority)
        # The download is for its owner alone, and a copy is as the umask says.
        shutil.copyfile(file, self.folder / name)
        self._records[name] = Record(printable(origin), release.version, checksum)

    def _add_sfpi(self) -> None:
        if own := named_sfpi():
            self._use_users_sfpi(own)
            self._keep(SFPI)
            return
        source = self._wish.source
        if source and (source / SFPI).exists():
            self._copy_sfpi(source / SFPI)
            return
        release = sfpi_release()
        if source and (source / release.name).exists():
            self._unpack_sfpi(release, source / release.name)
        elif self._is_current(SFPI, release) and not self._wish.reinstall:
            self._listener.say(f"sfpi: {release.version} is up to date")
            self._keep(SFPI)
        elif system := self._usable_system_sfpi(release):
            self._use_users_sfpi(system)
        elif source:
            raise InstallError(f"{source} holds neither {SFPI}/ nor {release.name}")
        else:
            self._unpack_sfpi(release, None)

    def _usable_system_sfpi(self, release: Release) -> Path | None:
        """Whoever has had one installed in its place does not go back to the wrong release."""
        system = system_sfpi()
        if system is None or self._wish.reinstall:
            return None
        if SFPI in self._earlier and sfpi_version(system) != release.version:
            return None
        return system

    def _use_users_sfpi(self, sfpi: Path) -> None:
        self._listener.say(f"sfpi: using yours, {sfpi}")
        self._remark_on_version(sfpi_version(sfpi))

    def _copy_sfpi(self, source: Path) -> None:
        _require_compiler(source, origin=str(source))
        if self._is_intact(SFPI) and not self._wish.reinstall and trees.is_copy(source, self._home.link / SFPI):
            self._listener.say(f"sfpi: the copy of {source} is up to date")
            self._keep(SFPI)
        else:
            self._listener.say(f"copying {source}")
            sfpi = self._home.new_folder(SFPI) / SFPI
            trees.copy(source, sfpi, partial(self._listener.progress, "files of sfpi"))
            self._link_sfpi(sfpi, Record(printable(str(source)), sfpi_version(sfpi), None))
        self._remark_on_version(self._records[SFPI].version)

    def _unpack_sfpi(self, release: Release, given: Path | None) -> None:
        """The archive is downloaded unless it is given."""
        origin = str(given or shown_address(release))
        archive = given or download(release, self._downloads, self._listener)
        checksum = checked_sha256(archive, release.sha256, origin=origin, authority="the ttnn wheel names")
        self._listener.say(f"unpacking {release.name}, whose SHA-256 is the one that the ttnn wheel names")
        folder = self._home.new_folder(SFPI)
        trees.unpack(archive, folder, partial(self._listener.progress, "MB unpacked"))
        _require_compiler(folder / SFPI, origin=f"{SFPI}/ in {release.name}")
        self._link_sfpi(folder / SFPI, Record(printable(origin), release.version, checksum))

    def _link_sfpi(self, sfpi: Path, record: Record) -> None:
        if not is_sfpi(sfpi):
            cause = "it is not executable, or the file system is mounted with noexec"
            raise InstallError(f"the installed {COMPILER_IN_SFPI} may not be run: {cause}")
        (self.folder / SFPI).symlink_to(os.path.relpath(sfpi, self.folder))
        self._records[SFPI] = record

    def _remark_on_version(self, version: str | None) -> None:
        try:
            wanted = sfpi_release().version
        except InstallError:
            return
        if version not in (None, wanted):
            self._listener.say(f"note: that is sfpi {version} and ttnn names {wanted}; some kernels may not compile")

    def _is_intact(self, name: str) -> bool:
        """Whether the current installation has the part."""
        installed = self._home.link / name
        if name not in self._earlier:
            return False
        if name == SFPI:
            return installed.is_symlink() and is_sfpi(installed)
        return installed.is_file() and file_sha256(installed) == self._earlier[name].sha256

    def _is_current(self, name: str, release: Release) -> bool:
        return self._is_intact(name) and self._earlier[name].version == release.version

    def _keep(self, name: str) -> None:
        """Takes the part over from the current installation, if that has it."""
        if self._is_intact(name):
            shutil.copy2(self._home.link / name, self.folder / name, follow_symlinks=False)
            self._records[name] = self._earlier[name]


def _find(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise InstallError(f"{folder} holds no {names[0]}")


def _require_compiler(sfpi: Path, origin: str) -> None:
    if not (sfpi / COMPILER_IN_SFPI).is_file():
        raise InstallError(f"{origin} holds no {COMPILER_IN_SFPI}")
