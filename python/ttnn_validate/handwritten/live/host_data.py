"""Between NumPy and real tensors on the host, which hold their data on a mock as they do anywhere."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import ttnn

from ...device.live.elements import read_elements
from ...device.live.evaluate import NotTaken, Refused, compile_expression
from ...device.tensors import tensor_of
from ...host.exact import Array, NotComputable
from ...host.mesh import Mesh, PerChip
from ...ir.type_builder import tensor_type
from ...model.types import Buffer, TensorType


def array_of(tensor: Any, mesh: Mesh) -> Array:
    """What the chips hold once a host tensor is written to them. Raises `NotComputable`."""
    try:
        parts = [read_elements(part).reshape(tuple(part.shape)) for part in ttnn.get_device_tensors(tensor)]
    except (RuntimeError, TypeError, ValueError) as error:
        raise NotComputable(f"its data cannot be read ({str(error).splitlines()[0]})") from None
    if len(parts) != 1 and (len(parts) != math.prod(mesh) or any(part.shape != parts[0].shape for part in parts)):
        raise NotComputable("it is not spread evenly over the whole mesh")
    if all(np.array_equal(part, parts[0]) for part in parts[1:]):
        return np.asarray(parts[0])
    by_chip: Array = np.stack(parts).reshape(mesh + parts[0].shape)
    return by_chip.view(PerChip)


def snapshot(tensor: Any, mesh: Mesh) -> Callable[[], Array]:
    """Gives later what the host tensor holds now."""
    if tensor.layout == ttnn.TILE_LAYOUT:
        return partial(array_of, tensor, mesh)
    # Its memory may be that of a torch tensor, which the script is free to change.
    try:
        array = array_of(tensor, mesh)
    except NotComputable:
        return partial(array_of, tensor, mesh)
    return lambda: array


def host_tensor(array: Array, type: TensorType) -> Any:
    on_host = tensor_type(type.shape, type.dtype, type.tiled, Buffer.HOST)
    try:
        return compile_expression(tensor_of(np.array(array, order="C"), on_host), device=None)(())
    except (NotTaken, Refused) as error:
        raise NotComputable(f"TT-NN cannot hold it on the host ({error})") from None


def filled_like(blank: Any, array: Array, type: TensorType, mesh: Mesh) -> Any:
    """A host tensor with these values, in place of the one full of zeros that the mock gave."""
    chips = len(ttnn.get_device_tensors(blank))
    if chips == 1 and not isinstance(array, PerChip):
        return host_tensor(array, type)
    if chips != math.prod(mesh):
        raise NotComputable("it stands on only some chips of the mesh")
    by_chip = array if isinstance(array, PerChip) else np.broadcast_to(array, mesh + array.shape)
    parts = [host_tensor(np.asarray(by_chip[chip]), type) for chip in np.ndindex(*mesh)]
    whole = ttnn.from_host_shards(parts, ttnn.MeshShape(*mesh))
    whole.update_tensor_topology(blank.tensor_topology())
    return whole


def mesh_of(device: Any) -> Mesh:
    *rows, columns = tuple(device.shape)
    return math.prod(rows), columns
