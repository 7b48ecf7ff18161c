"""Small graphs on a mesh, where each chip has arguments of its own."""

import numpy as np

from support.numbers import dataflow, module
from ttnn_validate.host.interpreter import run
from ttnn_validate.host.mesh import PerChip


def on_mesh(mesh, body):
    return f'module attributes {{ttcore.meshes = #ttcore.meshes<[<"mesh" = {mesh[0]}x{mesh[1]}>]>}} {{\n{body}}}'


def on_chips(mesh, arguments, *ops, returns=None):
    """The outputs of these ops. Each argument, like each output, has the mesh's two axes first."""
    arrays = [np.asarray(array) for array in arguments.values()]
    arrays = [array.astype(np.float32 if array.dtype.kind == "f" else np.int32) for array in arrays]
    types = ["x".join([*map(str, array.shape[2:]), f"{array.dtype.kind}32"]) for array in arrays]
    graph = dataflow(on_mesh(mesh, module(dict(zip(arguments, types, strict=True)), *ops, returns=returns)))
    given = [np.broadcast_to(array, mesh + array.shape[2:]).view(PerChip) for array in arrays]
    outputs = run(graph, dict(zip(graph.arguments, given, strict=True)).get)
    return [np.asarray(x) if isinstance(x, PerChip) else np.broadcast_to(x, mesh + x.shape) for x in outputs]
