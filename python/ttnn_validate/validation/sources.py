"""Finds and reads what is to be validated."""

from __future__ import annotations

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..model.errors import InputError
from ..model.limits import MAX_FILE_BYTES

STANDARD_INPUT = "-"
_SUFFIXES = tuple(suffix + packed for suffix in (".mlir", ".ttnn", ".ttnv") for packed in ("", ".gz"))
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 24
_TOO_LARGE = f"it is larger than the limit of {MAX_FILE_BYTES >> 30} GiB"


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    """For a file, its path as given."""
    data: bytes | None = None
    """None for a file that is read when its turn comes."""
    in_folder: bool = False

    def read(self) -> bytes:
        """Unpacked, if it was gzip."""
        if self.data is not None:
            data = self.data
        elif self.name == STANDARD_INPUT:
            data = _read_limited(sys.stdin.buffer) if sys.stdin else b""
        elif os.path.isdir(self.name):
            raise InputError("this folder holds no TTNN graph (.mlir, .ttnn or .ttnv)")
        else:
            data = _read_file(self.name)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(_TOO_LARGE)
        return _unpacked(data) if data.startswith(_GZIP_MAGIC) else data


def as_source(graph: Any) -> Source:
    """From a path, MLIR text, a file's bytes, or a module or operation of any MLIR bindings."""
    if isinstance(graph, Source):
        return graph
    if isinstance(graph, bytes | bytearray | memoryview):
        return Source("<bytes>", bytes(graph))
    if isinstance(graph, str) and (not graph or "{" in graph or "\n" in graph) and not os.path.exists(graph):
        return Source("<string>", graph.encode(errors="replace"))
    if isinstance(graph, str | os.PathLike):
        return Source(os.fspath(graph))
    operation = getattr(graph, "operation", graph)
    if not hasattr(operation, "get_asm"):
        raise TypeError(f"expected a path, MLIR text, bytes or an MLIR module, not {type(graph).__name__}")
    return Source("<module>", operation.get_asm(enable_debug_info=True).encode(errors="replace"))


def find_sources(paths: Iterable[str]) -> Iterator[Source]:
    """Each once. A folder stands for the graphs in and below it, or if there are none, for itself, which is invalid."""
    seen: set[str] = set()
    for path in paths:
        found = list(_graphs_below(path)) if path != STANDARD_INPUT and os.path.isdir(path) else []
        for name in found or [path]:
            if name not in seen:
                seen.add(name)
                yield Source(name, in_folder=bool(found))


def _graphs_below(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in sorted(files) if name.endswith(_SUFFIXES))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A file other than the graph, so that an error must name it."""
    try:
        return _read_file(path)
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def _read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(_TOO_LARGE)
        with open(path, "rb") as stream:
            return _read_limited(stream)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None


def _read_limited(stream: IO[bytes]) -> bytes:
    """A pipe does not say how long it is."""
    chunks: list[bytes] = []
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        if sum(map(len, chunks)) > MAX_FILE_BYTES:
            raise InputError(_TOO_LARGE)
    return b"".join(chunks)


def _unpacked(data: bytes) -> bytes:
    # Measured before anything is kept, so that a small file cannot take a gigabyte of memory only to be refused.
    total = 0
    for chunk in _inflate(data):
        total += len(chunk)
        if total > MAX_FILE_BYTES:
            raise InputError(f"unpacked, {_TOO_LARGE}")
    return b"".join(_inflate(data))


def _inflate(data: bytes) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            yield from iter(lambda: stream.read(_CHUNK), b"")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged: {error}") from None
