"""Finds and reads what is to be validated."""

from __future__ import annotations

import gzip
import io
import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ...model.errors import InputError
from ...model.limits import MAX_FILE_BYTES

STANDARD_INPUT = "-"
_GRAPH_SUFFIXES = (".mlir", ".mlirbc", ".ttnn", ".ttnv")
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 24
_TOO_LARGE = f"it is larger than the limit of {MAX_FILE_BYTES >> 30} GiB"


@dataclass(frozen=True, slots=True)
class Source:
    """One thing to validate: a file, standard input, or bytes that are already in memory."""

    name: str
    """For a file, its path as given."""
    data: bytes | None = None
    """None for a file that is read when its turn comes."""
    in_folder: bool = False
    """The search of a folder found it; the user did not name it."""
    obstacle: str | None = None
    """Why it cannot be read, if the search of a folder found that out."""

    def read(self) -> bytes:
        """Its bytes, unpacked if they were gzip. Raises `InputError`."""
        if self.obstacle:
            raise InputError(self.obstacle)
        with enough_memory():
            return self._read()

    def _read(self) -> bytes:
        if self.data is not None:
            data = self.data
        elif self.name == STANDARD_INPUT:
            data = _read_standard_input()
        elif os.path.isdir(self.name):
            raise InputError("this folder holds no TTNN graph (.mlir, .ttnn or .ttnv)")
        else:
            data = _read_file(self.name)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(_TOO_LARGE)
        return _unpacked(data) if data.startswith(_GZIP_MAGIC) else data


@contextmanager
def enough_memory() -> Iterator[None]:
    """Raises `InputError` in place of the `MemoryError` of an input that is too large for this process."""
    try:
        yield
    except MemoryError:
        raise InputError("there is not enough memory to read it") from None


def as_source(graph: Any) -> Source:
    """The source for a path, MLIR text, a file's bytes, or a module or operation of any MLIR bindings."""
    if isinstance(graph, Source):
        return graph
    if isinstance(graph, bytes | bytearray | memoryview):
        return Source("<bytes>", bytes(graph))
    if isinstance(graph, str) and _is_text_and_no_path(graph):
        return Source("<string>", graph.encode(errors="replace"))
    if isinstance(graph, str | os.PathLike):
        return Source(os.fspath(graph))
    operation = getattr(graph, "operation", graph)
    if not hasattr(operation, "get_asm"):
        raise TypeError(f"expected a path, MLIR text, bytes or an MLIR module, not {type(graph).__name__}")
    return Source("<module>", operation.get_asm(enable_debug_info=True).encode(errors="replace"))


def _is_text_and_no_path(string: str) -> bool:
    looks_like_text = not string or "{" in string or "\n" in string
    return looks_like_text and not os.path.exists(string)


def find_sources(paths: Iterable[str]) -> Iterator[Source]:
    """The sources that these paths stand for, each once."""
    seen: set[str] = set()
    for path in paths:
        for source in _sources_at(path):
            if source.name not in seen:
                seen.add(source.name)
                yield source


def _sources_at(path: str) -> list[Source]:
    """A folder stands for the graphs in and below it. With none it stands for itself, and reading that is an error."""
    if path != STANDARD_INPUT and os.path.isdir(path):
        graphs = list(_graphs_below(path))
        if graphs:
            return graphs
    return [Source(path)]


def _graphs_below(top: str) -> Iterator[Source]:
    """The graphs in and below a folder, and whatever may be or hide a graph and cannot be read.

    Links are followed, and each folder is entered once.
    """
    entered: set[str] = set()
    folders = [top]
    # Linked folders are entered last, so that a folder with two names goes by its own.
    linked: list[str] = []
    while folders or linked:
        folder = folders.pop() if folders else linked.pop(0)
        real_path = os.path.realpath(folder)
        if real_path in entered:
            continue
        entered.add(real_path)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            yield Source(folder, in_folder=True, obstacle=f"cannot read this folder: {error.strerror}")
            continue
        below = []
        for name in names:
            path = os.path.join(folder, name)
            if not os.path.isdir(path):
                yield from _graph_at(path)
            elif name.startswith("."):
                continue
            elif os.path.islink(path):
                linked.append(path)
            else:
                below.append(path)
        folders += reversed(below)


def _graph_at(path: str) -> Iterator[Source]:
    """The source for one entry of a folder, unless that is plainly no graph."""
    is_named_as_graph = path.removesuffix(".gz").endswith(_GRAPH_SUFFIXES)
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        # It may have been a folder of graphs.
        if is_named_as_graph or not os.path.basename(path).startswith("."):
            action = "follow this link" if os.path.islink(path) else "read it"
            yield Source(path, in_folder=True, obstacle=f"cannot {action}: {error.strerror}")
        return
    if is_named_as_graph and stat.S_ISREG(mode):
        yield Source(path, in_folder=True)
    elif is_named_as_graph:
        # Opening a pipe waits for a writer, who may never come.
        cause = "this is a pipe, a socket or a device, which is read only if it is named on its own"
        yield Source(path, in_folder=True, obstacle=cause)


def _read_standard_input() -> bytes:
    if sys.stdin is None:
        raise InputError("standard input is closed")
    try:
        return _read_limited(sys.stdin.buffer)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read standard input: {_reason(error)}") from None


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Reads a file other than the graph. Unlike the graph's errors, this one's name the file."""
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
        raise InputError(f"cannot read it: {_reason(error)}") from None


def _read_limited(stream: IO[bytes]) -> bytes:
    """Reads in chunks up to the limit, since a pipe does not say how long it is."""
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
            while chunk := stream.read(_CHUNK):
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged: {error}") from None


def _reason(error: Exception) -> str:
    """The system's words for an error, without its number and path."""
    return getattr(error, "strerror", None) or str(error)
