"""A cache of bytes on disk, under a size cap. Whatever goes wrong here only costs a miss."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .files import cache_folder, write_atomically

_BLOCK = 4096
_DIGEST_BYTES = 32


@dataclass(frozen=True, slots=True)
class Store:
    """One folder of the user's cache. Keys are hexadecimal digests. Several processes may use it at once."""

    name: str
    max_bytes: int
    shards: int = 16
    """Each keeps to its share of the cap, so that storing looks at few files."""
    root: Path | None = None
    """The user's cache, for a process that has no home of its own."""

    def load(self, key: str) -> bytes | None:
        """None if the entry is missing or damaged."""
        try:
            path = self._path(key)
            entry = path.read_bytes()
            payload = entry[_DIGEST_BYTES:]
            if entry[:_DIGEST_BYTES] != _checksum(key, payload):
                return None
            os.utime(path)
        except OSError:
            return None
        return payload

    def store(self, key: str, payload: bytes) -> None:
        self.store_all({key: payload})

    def store_all(self, payloads: Mapping[str, bytes]) -> None:
        with contextlib.suppress(OSError):
            paths = {key: self._path(key) for key in payloads}
            shards = {path.parent for path in paths.values()}
            for shard in shards:
                shard.mkdir(parents=True, exist_ok=True, mode=0o700)
            for key, payload in payloads.items():
                write_atomically(paths[key], _checksum(key, payload) + payload)
            for shard in shards:
                _prune(shard, self.max_bytes // self.shards)

    def _path(self, key: str) -> Path:
        shard = int(key[0], 16) % self.shards
        return (self.root or cache_folder()) / f"{self.name}/{shard:x}/{key}"


def _checksum(key: str, payload: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(payload)
    return digest.digest()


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
