"""Named arrays from the user: a file, a folder, or Python objects. The elements of each are read only when needed."""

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
from ..model.files import array_files
from ..model.program import GoldenTensor
from . import tensorbin

_UNREADABLE = (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile, zlib.error, safetensors.SafetensorError)
_NPY_MAGIC = b"\x93NUMPY"
_ZIP_MAGIC = b"PK"
_SAFETENSORS_LENGTH_BYTES = 8
"""A .safetensors file has the length of its JSON header, then that header, then the data."""
_LONGEST_KEY_SHOWN = 100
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
    """One array whose key and shape are known, and whose elements are read by `load`."""

    key: str
    shape: Ints
    load: Callable[[], Array]


@dataclass(frozen=True, slots=True)
class Arrays:
    """All the arrays from one source."""

    origin: str
    """Where they are from, in words."""
    items: tuple[Stored, ...]
    outputs_decide: bool = False
    """As goldens, those of inner values only serve to locate a fault."""


def read_arrays(source: Any) -> Arrays:
    """Lists the arrays of a path, a mapping by name, a sequence by position, or one array. Raises `InputError`."""
    if isinstance(source, Arrays):
        return source
    if isinstance(source, str | os.PathLike):
        return _from_path(os.fspath(source))
    if isinstance(source, Mapping):
        return _from_objects(source)
    if isinstance(source, Sequence):
        return _from_objects(dict(enumerate(source)))
    return _from_objects({0: source})


def embedded_arrays(goldens: Sequence[GoldenTensor]) -> Arrays:
    """The arrays in a binary. Of one that is stored for several chips, the first chip's is taken."""
    first_chip_last = sorted(goldens, key=lambda golden: -golden.device)
    by_key = {golden.key: golden for golden in first_chip_last}
    items = [Stored(key, golden.shape, partial(_read_embedded, golden)) for key, golden in by_key.items()]
    return Arrays("the binary", tuple(items))


def fits(shape: Ints, declared: Ints) -> bool:
    """Whether the two differ only as lowering changes shapes: by ones, or by flattening all but the channels."""
    if _without_ones(shape) == _without_ones(declared):
        return True
    if len(shape) != 4:
        return False
    batch, height, width, channels = shape
    return declared == (1, 1, batch * height * width, channels)


def _without_ones(shape: Ints) -> list[int]:
    return [size for size in shape if size != 1]


def _from_path(name: str) -> Arrays:
    path = Path(name)
    with _reading(name):
        items = _in_folder(path) if path.is_dir() else _in_file(path)
        return Arrays(name, tuple(items))


def _from_objects(objects: Mapping[Any, Any]) -> Arrays:
    origin = "the given arrays"
    given = {str(key): value for key, value in objects.items() if value is not None}
    items = []
    with _reading(origin):
        for key, value in given.items():
            load = partial(_numbers, value, f"the array '{key}'")
            items.append(Stored(key, tuple(np.shape(value)), load))
    return Arrays(origin, tuple(items))


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """Turns any failure to read into an `InputError` that names `what`."""
    try:
        yield
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{what}: cannot read it: {reason}") from None


def _numbers(value: Any, what: str) -> Array:
    """The value as a NumPy array of integers, booleans or float32."""
    with _reading(what):
        if hasattr(value, "detach"):
            # A PyTorch tensor, which NumPy cannot take if it is bfloat16 or has a gradient.
            if value.is_floating_point():
                value = value.float()
            value = value.detach().cpu()
        array = np.asarray(value)
        if array.dtype == np.dtype("V2"):
            # This is what NumPy's files make of bfloat16.
            array = array.view(ml_dtypes.bfloat16)
        if array.dtype.kind in "iub":
            return array
        if array.dtype.kind == "f" or array.dtype.name.startswith(("bfloat", "float")):
            return array.astype(np.float32, copy=False)
        raise ValueError(f"its elements are {array.dtype}, not real numbers")


def _read_embedded(golden: GoldenTensor) -> Array:
    what = f"the binary's golden {golden.key[:_LONGEST_KEY_SHOWN]!r}"
    with _reading(what):
        elements = np.frombuffer(golden.data, numpy_dtype(golden.dtype))
        return _numbers(elements.reshape(golden.shape), what)


def _in_folder(folder: Path) -> Iterator[Stored]:
    files = array_files(folder)
    if not files:
        raise ValueError("the folder holds no .npy or .tensorbin file")
    for file in files:
        if file.suffix == tensorbin.SUFFIX:
            yield _tensorbin(file.stem, file)
        else:
            yield _npy(file.stem, partial(open, file, "rb"), str(file))


def _tensorbin(key: str, path: Path) -> Stored:
    with _reading(str(path)):
        file = tensorbin.open_tensor_file(path)
    return Stored(key, file.shape, partial(_read_tensorbin, file))


def _read_tensorbin(file: tensorbin.TensorFile) -> Array:
    with _reading(str(file.path)):
        return _numbers(file.elements(), str(file.path))


def _in_file(path: Path) -> Iterator[Stored]:
    """The format is told from the first bytes, whatever the file is called. Only a .tensorbin has no mark there."""
    if path.suffix == tensorbin.SUFFIX:
        yield _tensorbin("0", path)
        return
    with open(path, "rb") as stream:
        start = stream.read(_SAFETENSORS_LENGTH_BYTES + 1)
    if start.startswith(_NPY_MAGIC):
        yield _npy("0", partial(open, path, "rb"), str(path))
    elif start.startswith(_ZIP_MAGIC):
        yield from _in_npz(path)
    elif start[_SAFETENSORS_LENGTH_BYTES:] == b"{":
        yield from _in_safetensors(path)
    else:
        raise ValueError("it is not a .npz, .npy, .safetensors or .tensorbin file")


def _in_npz(path: Path) -> Iterator[Stored]:
    with zipfile.ZipFile(path) as archive:
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise ValueError("it holds more than NumPy arrays; save PyTorch's tensors as .safetensors")
        shapes = {name: _npy_shape(archive.open(name)) for name in archive.namelist()}
    for name, shape in shapes.items():
        key = name.removesuffix(".npy")
        open_member = partial(_open_member, path, name)
        yield Stored(key, shape, partial(_read_npy, open_member, f"{path}: {key}"))


def _in_safetensors(path: Path) -> Iterator[Stored]:
    with safetensors.safe_open(path, "numpy") as file:
        for key in list(file.keys()):
            shape = tuple(file.get_slice(key).get_shape())
            yield Stored(key, shape, partial(_read_safetensor, path, key))


@contextmanager
def _open_member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as stream:
        yield stream


def _npy(key: str, open_stream: Callable[[], Any], what: str) -> Stored:
    with _reading(what):
        return Stored(key, _npy_shape(open_stream()), partial(_read_npy, open_stream, what))


def _npy_shape(stream: IO[bytes]) -> Ints:
    """Reads the header alone, so that an array of the wrong size is refused before it is unpacked."""
    npy: Any = np.lib.format
    with stream:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _fortran_order, _dtype = read_header(stream)
        return tuple(shape)


def _read_npy(open_stream: Callable[[], Any], what: str) -> Array:
    npy: Any = np.lib.format
    with _reading(what), open_stream() as stream:
        return _numbers(npy.read_array(stream, allow_pickle=False), what)


def _read_safetensor(path: Path, key: str) -> Array:
    what = f"{path}: {key}"
    with _reading(what), safetensors.safe_open(path, "numpy") as file:
        dtype = file.get_slice(key).get_dtype()
        if dtype in _FLOAT8:
            return _numbers(_read_float8(path, key), what)
        if dtype.startswith(("F4", "F6_", "F8_")):
            raise ValueError(f"its elements are {dtype}; save them as float32 or bfloat16")
        return _numbers(file.get_tensor(key), what)


def _read_float8(path: Path, key: str) -> Array:
    """Reads the bytes directly, from a file that the safetensors library has already found sound."""
    with open(path, "rb") as stream:
        header_length = int.from_bytes(stream.read(_SAFETENSORS_LENGTH_BYTES), "little")
        entry = json.loads(stream.read(header_length))[key]
        start, end = entry["data_offsets"]
        stream.seek(start, os.SEEK_CUR)
        return np.frombuffer(stream.read(end - start), _FLOAT8[entry["dtype"]]).reshape(entry["shape"])
