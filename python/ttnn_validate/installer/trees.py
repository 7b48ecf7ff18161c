"""Unpacks or copies a tree of files into a new folder, outside which nothing is written and no link leads.

Links are made last, so that no file is written through one. The filters of `tarfile` are not in every Python 3.10.
"""

from __future__ import annotations

import lzma
import os
import shutil
import stat
import tarfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from .base import InstallError

Progress = Callable[[int, int], None]
_MEGABYTE = 1 << 20


class _Refused(Exception):
    """Says what a tree holds that it may not."""


def unpack(archive: Path, folder: Path, progress: Progress) -> None:
    """Progress is in megabytes of the archive. Owners and special permissions are dropped."""
    size = archive.stat().st_size
    links = {}
    try:
        with open(archive, "rb") as stream, tarfile.open(fileobj=stream, mode="r:xz") as members:
            for member in members:
                path = _inside(folder, member.name)
                if member.issym():
                    links[path] = member.linkname
                else:
                    _write_member(members, member, folder)
                progress(stream.tell() // _MEGABYTE, size // _MEGABYTE)
        _make_links(folder, links)
    except _Refused as held:
        raise InstallError(f"{archive.name} is refused: it holds {held}") from None
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise InstallError(f"{archive.name} cannot be unpacked: {error}") from None


def copy(source: Path, folder: Path, progress: Progress) -> None:
    """Progress is in files. The copy's folders can be written to, whatever the source's permissions are."""
    entries = list(_entries(source))
    links = {}
    folder.mkdir()
    try:
        for done, (name, status) in enumerate(entries, 1):
            if stat.S_ISLNK(status.st_mode):
                links[folder / name] = os.readlink(source / name)
            elif stat.S_ISDIR(status.st_mode):
                (folder / name).mkdir()
            elif stat.S_ISREG(status.st_mode):
                shutil.copy2(source / name, folder / name)
            else:
                raise _Refused(f"{name}, which is no file, folder or link")
            progress(done, len(entries))
        _make_links(folder, links)
    except _Refused as held:
        raise InstallError(f"{source} is refused: it holds {held}") from None


def is_copy(source: Path, folder: Path) -> bool:
    """Whether both have the same names, and their files the same sizes and times."""
    return _stamps(source) == _stamps(folder)


def _write_member(members: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    path = _inside(folder, member.name)
    if member.isdir():
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if member.islnk():
        _hard_link(_inside(folder, member.linkname), path)
        return
    content = members.extractfile(member) if member.isreg() else None
    if content is None:
        raise _Refused(f"{member.name}, which is no file, folder or link")
    mode = 0o777 if member.mode & stat.S_IXUSR else 0o666
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        shutil.copyfileobj(content, file)


def _hard_link(original: Path, path: Path) -> None:
    if not original.is_file():
        raise _Refused(f"a hard link to {original.name}, which is none of its files")
    try:
        os.link(original, path)
    except OSError:
        # Not every file system has them.
        shutil.copy(original, path)


def _inside(folder: Path, name: str) -> Path:
    if name.startswith("/") or ".." in PurePosixPath(name).parts:
        raise _Refused(f"the path {name}, which leads outside its folder")
    return folder / name


def _make_links(folder: Path, links: Mapping[Path, str]) -> None:
    for path, target in links.items():
        if os.path.lexists(path) or not links.keys().isdisjoint(path.parents):
            raise _Refused(f"the link {path.relative_to(folder)}, which shares its path with another entry")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
    # Only now, since one link can change where another leads.
    for path, target in links.items():
        if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise _Refused(f"the link {path.relative_to(folder)}, which leads outside its folder, to {target}")


def _entries(folder: Path, inner: Path = Path()) -> Iterator[tuple[Path, os.stat_result]]:
    """Each folder before what it holds. No link is followed."""
    for name in sorted(os.listdir(folder / inner)):
        status = (folder / inner / name).lstat()
        yield inner / name, status
        if stat.S_ISDIR(status.st_mode):
            yield from _entries(folder, inner / name)


def _stamps(folder: Path) -> dict[Path, object]:
    stamps: dict[Path, object] = {}
    for name, status in _entries(folder):
        if stat.S_ISLNK(status.st_mode):
            stamps[name] = os.readlink(folder / name)
        elif not stat.S_ISDIR(status.st_mode):
            stamps[name] = (status.st_size, status.st_mtime_ns)
    return stamps
