"""Named arrays from the user: a file, a folder, or Python objects. Each is read when it is needed."""

from __future__ import annotations

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any

import ml_dtypes
import numpy as np
import safetensors

from ..host.exact import Array, Ints
from ..ir.dense import numpy_dtype
from ..model.errors import InputError
from ..model.program import GoldenTensor

_UNREADABLE = (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile, zlib.error, safetensors.SafetensorError)
# The safetensors library cannot hand these to NumPy, which has no such types of its own.
_FLOAT8 = MappingProxyType(
    {
        "F8_E4M3": ml_dtypes.float8_e4m3fn,
        "F8_E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
        "F8_E5M2": ml_dtypes.float8_e5m2,
        "F8_E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
        "F8_E8M0": ml_dtypes.float8_e8m0fnu,
    }
)


@dataclass(frozen=True, slots=True)
class Stored:
    key: str
    shape: Ints
    load: Callable[[], Array]


@dataclass(frozen=True, slots=True)
class Arrays:
    origin: str
    """Where they are from, in words."""
    items: tuple[Stored, ...]


def read_arrays(source: Any) -> Arrays:
    """From a path, a mapping by name, a sequence by position, or one array. Raises `InputError`."""
    if isinstance(source, Arrays):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        with _reading(os.fspath(source)):
            return Arrays(os.fspath(source), tuple(_in_folder(path) if path.is_dir() else _in_file(path)))
    if not isinstance(source, Mapping):
        source = dict(enumerate(source if isinstance(source, Sequence) else [source]))
    given = {str(key): value for key, value in source.items() if value is not None}
    items = (
        Stored(key, tuple(np.shape(value)), partial(_numbers, value, f"the array '{key}'"))
        for key, value in given.items()
    )
    with _reading("the given arrays"):
        return Arrays("the given arrays", tuple(items))


def embedded_arrays(goldens: Sequence[GoldenTensor]) -> Arrays:
    """Of a golden that is stored for several chips, the first chip's."""
    first = {golden.key: golden for golden in sorted(goldens, key=lambda golden: -golden.device)}
    return Arrays(
        "the binary", tuple(Stored(key, golden.shape, partial(_embedded, golden)) for key, golden in first.items())
    )


def fits(shape: Ints, declared: Ints) -> bool:
    """Whether the two differ only as lowering changes shapes: by ones, or by flattening all but the channels."""
    if [size for size in shape if size != 1] == [size for size in declared if size != 1]:
        return True
    flat = len(declared) == len(shape) == 4 and declared[:2] == (1, 1)
    return flat and declared[2:] == (shape[0] * shape[1] * shape[2], shape[3])


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise InputError(f"{what}: cannot read it: {getattr(error, 'strerror', None) or error}") from None


def _numbers(value: Any, what: str) -> Array:
    with _reading(what):
        if hasattr(value, "detach"):
            # A PyTorch tensor, which NumPy cannot take if it is bfloat16 or has a gradient.
            value = (value.float() if value.is_floating_point() else value).detach().cpu()
        array = np.asarray(value)
        if array.dtype == np.dtype("V2"):
            # This is what NumPy's files make of bfloat16.
            array = array.view(ml_dtypes.bfloat16)
        if array.dtype.kind not in "iubf" and not array.dtype.name.startswith(("bfloat", "float")):
            raise ValueError(f"its elements are {array.dtype}, not real numbers")
        return array if array.dtype.kind in "iub" else array.astype(np.float32, copy=False)


def _embedded(golden: GoldenTensor) -> Array:
    what = f"the binary's golden {golden.key[:100]!r}"
    with _reading(what):
        return _numbers(np.frombuffer(golden.data, numpy_dtype(golden.dtype)).reshape(golden.shape), what)


def _in_folder(folder: Path) -> Iterator[Stored]:
    files = sorted(folder.glob("*.npy"))
    if not files:
        raise ValueError("the folder holds no .npy file")
    for file in files:
        yield _npy(file.stem, partial(open, file, "rb"), str(file))


def _in_file(path: Path) -> Iterator[Stored]:
    with open(path, "rb") as stream:
        start = stream.read(9)
    if start.startswith(b"\x93NUMPY"):
        yield _npy("0", partial(open, path, "rb"), str(path))
    elif start.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            if not all(name.endswith(".npy") for name in archive.namelist()):
                raise ValueError("it holds more than NumPy arrays; save PyTorch's tensors as .safetensors")
            shapes = {name: _npy_shape(archive.open(name)) for name in archive.namelist()}
        for name, shape in shapes.items():
            yield Stored(name[:-4], shape, partial(_read_npy, partial(_member, path, name), f"{path}: {name[:-4]}"))
    elif start[8:] == b"{":
        with safetensors.safe_open(path, "numpy") as file:
            for key in list(file.keys()):
                yield Stored(key, tuple(file.get_slice(key).get_shape()), partial(_read_safetensor, path, key))
    else:
        raise ValueError("it is not a .npz, .npy or .safetensors file")


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as stream:
        yield stream


def _npy(key: str, opened: Callable[[], Any], what: str) -> Stored:
    with _reading(what):
        return Stored(key, _npy_shape(opened()), partial(_read_npy, opened, what))


def _npy_shape(stream: IO[bytes]) -> Ints:
    """From the header alone, so that an array of the wrong size is refused before it is unpacked."""
    npy: Any = np.lib.format
    with stream:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        return tuple(read_header(stream)[0])


def _read_npy(opened: Callable[[], Any], what: str) -> Array:
    npy: Any = np.lib.format
    with _reading(what), opened() as stream:
        return _numbers(npy.read_array(stream, allow_pickle=False), what)


def _read_safetensor(path: Path, key: str) -> Array:
    with _reading(f"{path}: {key}"), safetensors.safe_open(path, "numpy") as file:
        dtype = file.get_slice(key).get_dtype()
        if dtype in _FLOAT8:
            return _numbers(_read_float8(path, key), f"{path}: {key}")
        if dtype.startswith(("F4", "F6_", "F8_")):
            raise ValueError(f"its elements are {dtype}; save them as float32 or bfloat16")
        return _numbers(file.get_tensor(key), f"{path}: {key}")


def _read_float8(path: Path, key: str) -> Array:
    """From a file that the safetensors library has found sound: a length, a header of that length, then the data."""
    with open(path, "rb") as stream:
        header_length = int.from_bytes(stream.read(8), "little")
        entry = json.loads(stream.read(header_length))[key]
        start, end = entry["data_offsets"]
        stream.seek(start, os.SEEK_CUR)
        return np.frombuffer(stream.read(end - start), _FLOAT8[entry["dtype"]]).reshape(entry["shape"])
