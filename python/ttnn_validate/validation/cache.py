"""Reports of graphs that were checked before. Whatever goes wrong here only costs a new run."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from ..device.environment import DeviceKind
from ..model.files import cache_folder, write_atomically
from ..model.report import Report
from .options import Options, named_paths

MAX_BYTES = 256 << 20
_SHARDS = 16
"""Each folder keeps to its share of the cap, so that a store looks at few files."""
_BLOCK = 4096
_DIGEST_BYTES = 32
_LIBRARIES = ("ttnn", "iree.compiler", "numpy")
_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD")


class ReportCache:
    """The entry for one input with one set of options."""

    def __init__(self, data: bytes, options: Options) -> None:
        self._key = _key(data, options) if _is_cacheable(options) else None

    def load(self) -> Report | None:
        if self._key is None:
            return None
        try:
            path = self._path(self._key)
            entry = path.read_bytes()
            payload = entry[_DIGEST_BYTES:]
            if entry[:_DIGEST_BYTES] != _checksum(self._key, payload):
                return None
            os.utime(path)
            return msgspec.msgpack.decode(zlib.decompress(payload), type=Report)
        except (OSError, zlib.error, msgspec.DecodeError):
            return None

    def store(self, report: Report) -> None:
        if self._key is None:
            return
        with contextlib.suppress(OSError):
            payload = zlib.compress(msgspec.msgpack.encode(replace(report, file="")), 1)
            path = self._path(self._key)
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_atomically(path, _checksum(self._key, payload) + payload)
            _prune(path.parent, MAX_BYTES // _SHARDS)

    @staticmethod
    def _path(key: str) -> Path:
        return cache_folder() / "reports" / key[0] / key


def _is_cacheable(options: Options) -> bool:
    """Whether the key covers all that the report depends on. A real device and the user's files can change unseen."""
    # The descriptor is the one file whose contents are part of the key.
    reads_files = bool(named_paths(options).keys() - {"cluster_desc"})
    if reads_files or options.handlers or options.compares_goldens:
        return False
    return options.cache and options.device == DeviceKind.MOCK


def _key(data: bytes, options: Options) -> str:
    variables = [os.environ.get(name) for name in _VARIABLES]
    settings = repr((replace(options, cluster_desc=None), options.device_options(), variables))
    digest = hashlib.sha256(_installation() + hashlib.sha256(data).digest())
    digest.update(settings.encode(errors="backslashreplace"))
    return digest.hexdigest()


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


@cache
def _installation() -> bytes:
    """A digest that changes with any line of this package, and with any reinstallation of what it runs on."""
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    for path in _library_files():
        with contextlib.suppress(OSError):
            status = path.stat()
            digest.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}"))
    return digest.digest()


def _library_files() -> Iterator[Path]:
    for name in _LIBRARIES:
        top, *inner = name.split(".")
        spec = importlib.util.find_spec(top)
        if spec is None:
            continue
        for folder in spec.submodule_search_locations or ():
            package = Path(folder, *inner)
            yield from sorted(package.parent.glob(f"{top}-*-info"))
            for pattern in ("__init__.py", "ir.py", "*.so", "build/lib*/*.so"):
                yield from sorted(package.glob(pattern))


def _prune(folder: Path, limit: int) -> None:
    """Drop the least recently used. Another process may be doing the same."""
    entries = []
    for entry in os.scandir(folder):
        with contextlib.suppress(OSError):
            status = entry.stat()
            entries.append((status.st_mtime_ns, max(status.st_size, _BLOCK), entry.path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limit:
            Path(path).unlink(missing_ok=True)
