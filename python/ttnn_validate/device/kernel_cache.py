"""The kernels that sfpi has compiled for the simulator, kept between runs and apart from the mock's empty ones."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..model.files import cache_folder
from ..model.installation import file_stamps
from .builds import current_build
from .simulator import COMPILER_IN_SFPI, SFPI_IN_A_ROOT
from .wheel import LINKED_FOLDERS, link_wheel_into, suits_ttnn

MAX_BYTES = 2 << 30
_KEPT_SHARE = 0.9
"""Of the cap, when the cache is pruned. The room that is left spares the next runs a walk through all its files."""
_LOCK = "in-use"
_SIZES = "sizes.json"
_ENTRIES = ("*/built/*/kernels/*/*", "*/built/*/pch/*", "*/built/*/firmware")
"""What TT-NN builds again if it is missing."""


def toolchain_folders(sfpi: Path, scratch: Path) -> tuple[Path, Path]:
    """A runtime root with this compiler, and a folder for what it builds.

    A compiled kernel names its sources by path, so the root must stay where it is. If the user's cache cannot hold
    it, both are in `scratch`, and nothing is kept.
    """
    with contextlib.suppress(OSError):
        identity = current_build().stamp + file_stamps([sfpi / COMPILER_IN_SFPI])
        folder = _folder() / hashlib.sha256(identity).hexdigest()[:16]
        if suits_ttnn(folder):
            return _made(folder, sfpi)
    return _made(scratch / "toolchain", sfpi)


def _made(folder: Path, sfpi: Path) -> tuple[Path, Path]:
    root = folder / "root"
    built = folder / "built"
    built.mkdir(parents=True, exist_ok=True)
    if not os.access(built, os.W_OK):
        raise PermissionError(built)
    if root.exists():
        return root, built
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        staged = Path(staging, "root")
        link_wheel_into(staged)
        (staged / SFPI_IN_A_ROOT).symlink_to(sfpi)
        try:
            staged.rename(root)
        except OSError:
            # Another process may have been quicker.
            if not root.exists():
                raise
    return root, built


@contextlib.contextmanager
def kernels_in_use() -> Iterator[None]:
    """Keeps every process from pruning the cache until the block ends."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):
            _folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            fcntl.flock(held.enter_context(open(_folder() / _LOCK, "ab")), fcntl.LOCK_SH)
        yield


def prune_kernels() -> None:
    """Drops the least recently used if the cache is over its cap. While it is in use, that is left to its last user."""
    with contextlib.suppress(OSError), open(_folder() / _LOCK, "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for root in _folder().glob("*/root"):
            if not all((root / link).exists() for link in (SFPI_IN_A_ROOT, *LINKED_FOLDERS)):
                # Its compiler or its wheel has been removed.
                shutil.rmtree(root.parent, ignore_errors=True)
        entries = [entry for pattern in _ENTRIES for entry in _folder().glob(pattern)]
        if _total_size(entries) <= MAX_BYTES:
            return
        total = 0
        for _, size, entry in sorted([(*_last_use_and_size(entry), entry) for entry in entries], reverse=True):
            total += size
            if total > MAX_BYTES * _KEPT_SHARE:
                shutil.rmtree(entry, ignore_errors=True)


def _total_size(entries: list[Path]) -> int:
    """Each entry's size is written down, so that only the files of a new or changed one are looked at."""
    noted = _noted_sizes()
    sizes = {}
    for entry in entries:
        key = f"{entry} {entry.stat().st_mtime_ns}"
        sizes[key] = noted[key] if key in noted else _last_use_and_size(entry)[1]
    if sizes != noted:
        # A full disk must not keep the cache from being pruned.
        with contextlib.suppress(OSError):
            (_folder() / _SIZES).write_text(json.dumps(sizes))
    return sum(sizes.values())


def _noted_sizes() -> dict[str, int]:
    try:
        return {key: int(size) for key, size in json.loads((_folder() / _SIZES).read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError, OverflowError):
        return {}


def _last_use_and_size(entry: Path) -> tuple[float, int]:
    last_use = 0.0
    size = 0
    for parent, _, names in os.walk(entry):
        for name in names:
            status = os.lstat(os.path.join(parent, name))
            last_use = max(last_use, status.st_atime, status.st_mtime)
            size += status.st_size
    return last_use, size


def _folder() -> Path:
    return cache_folder() / "kernels"
