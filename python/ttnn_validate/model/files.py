"""Writing files so that nothing is lost, and where caches and installed tools go."""

from __future__ import annotations

import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees the old file or the whole new one. A link is followed; a pipe or a device is written to."""
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        # /dev/stdout may stand for a file that already holds other output.
        with open(path, "ab") as device:
            device.write(data)
        return
    path = Path(os.path.realpath(path))
    temporary = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}")
    try:
        with open(temporary, "xb") as stream:
            stream.write(data)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def cache_folder() -> Path:
    """It may not exist yet. Raises OSError if the user has no home."""
    return _own_folder("XDG_CACHE_HOME", "~/.cache")


def data_folder() -> Path:
    """It may not exist yet. Raises OSError if the user has no home."""
    return _own_folder("XDG_DATA_HOME", "~/.local/share")


def _own_folder(variable: str, default: str) -> Path:
    root = os.environ.get(variable, "")
    if not os.path.isabs(root):
        root = os.path.expanduser(default)
    if not os.path.isabs(root):
        raise FileNotFoundError(f"neither {variable} nor HOME is set")
    return Path(root, "ttnn-validate")


def array_files(folder: Path) -> list[Path]:
    """The files that are read when a folder is given for inputs or goldens."""
    return sorted([*folder.glob("*.npy"), *folder.glob("*.tensorbin")])
