"""The shape of the mesh of chips that a program runs on. A module may state it in several places; the largest wins."""

from __future__ import annotations

import math
from typing import Any

from ..model.attributes import Struct
from ..model.program import Program

OPENED_MESH = "python.mesh_shape"
"""The attribute in which a module that was recorded from a script has the mesh that the script opened."""


def device_mesh(program: Program) -> tuple[int, ...]:
    """The mesh to open for the program. It has at least two axes."""
    shapes = [grid_sizes(stated) for stated in (device_field(program, "meshShape"), *_requested_shapes(program))]
    largest = max(shapes, key=math.prod)
    return (1,) * (2 - len(largest)) + largest


def host_mesh(program: Program) -> tuple[int, int]:
    """The rows and columns of chips that the host computes for. A TTIR module has no device, and only names meshes."""
    shapes = [device_field(program, "meshShape"), *_named_shapes(program), *_requested_shapes(program)]
    pairs = [shape for shape in shapes if isinstance(shape, tuple) and len(shape) == 2]
    return max(pairs, key=math.prod, default=(1, 1))


def device_field(program: Program, name: str) -> Any:
    """A field of the module's `ttcore.device`. None if it has no such field, or no device."""
    device = program.attributes.get("ttcore.device")
    return device.fields.get(name) if isinstance(device, Struct) else None


def grid_sizes(value: Any) -> tuple[int, ...]:
    """The numbers of an `8x8`, alone or first in an attribute. Empty if it is anything else."""
    sizes = _unwrapped(value)
    if isinstance(sizes, tuple) and all(isinstance(size, int) and size > 0 for size in sizes):
        return sizes
    return ()


def _unwrapped(value: Any) -> Any:
    return value.args[0] if isinstance(value, Struct) and value.args else value


def _requested_shapes(program: Program) -> list[Any]:
    asked = [op.attributes.get("mesh_shape") for op in program.ops() if op.name == "ttnn.get_device"]
    return [_unwrapped(shape) for shape in (*asked, program.attributes.get(OPENED_MESH))]


def _named_shapes(program: Program) -> list[Any]:
    match program.attributes.get("ttcore.meshes"):
        case Struct(args=(tuple() as meshes, *_)):
            return [shape for mesh in meshes if isinstance(mesh, Struct) for shape in mesh.fields.values()]
    return []
