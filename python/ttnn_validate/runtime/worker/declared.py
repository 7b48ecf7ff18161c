"""Compares what an op returned with what the IR declares."""

from __future__ import annotations

from ...device.tensors import stored_dtype
from ...model.failure import TensorSpec
from ...model.types import Layout, Shard, TensorType
from ...model.wording import dimensions


def differences(actual: TensorSpec, declared: TensorType) -> list[str]:
    """How the tensor differs from its type, as phrases. A different shape comes first."""
    assert declared.layout
    got = actual.layout
    wanted = declared.layout
    pairs = [
        ("shape", _shape(actual.shape), _shape(declared.shape)),
        ("data type", actual.dtype, stored_dtype(declared.dtype)),
        ("layout", _paging(got), _paging(wanted)),
        ("buffer type", got.buffer, wanted.buffer),
    ]
    # TT-NN rewrites an N-dimensional shard as the equivalent two-dimensional one where it can.
    if not (wanted.shard and wanted.shard.distribution and got.shard):
        pairs.append(("memory layout", got.memory_layout, wanted.memory_layout))
        if got.shard and wanted.shard and not got.shard.distribution:
            pairs.append(("shard shape", _shape(got.shard.shape), _shape(wanted.shard.shape)))
            pairs.append(("shard grid", _grid(got.shard), _grid(wanted.shard)))
    return [f"{what} {found} where the IR declares {said}" for what, found, said in pairs if found != said]


def same_shape(actual: TensorSpec, declared: TensorType) -> bool:
    return _shape(actual.shape) == _shape(declared.shape)


def _paging(layout: Layout) -> str:
    return "tile" if layout.tiled else "row-major"


def _shape(shape: tuple[int, ...]) -> str:
    # TT-NN gives a scalar either rank.
    return dimensions(shape) or "1"


def _grid(shard: Shard) -> str:
    """In words that are the same for every way of cutting one set of cores into rectangles."""
    if not shard.cores:
        return "of no cores"
    x0, y0, x1, y1 = zip(*shard.cores, strict=True)
    return f"of {sum(cores.size for cores in shard.cores)} cores within ({min(x0)},{min(y0)})-({max(x1)},{max(y1)})"
