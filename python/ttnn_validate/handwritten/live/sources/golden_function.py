"""A call's values from the golden function that TT-NN has for it, rounded to the types of its results."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ....host.chip.formats import stored
from ....host.exact import Array, NotComputable
from ....host.interpreter import as_held
from ....host.mesh import on_each_chip
from ....model.types import TensorType
from ..calls import ScriptCall, flattened, with_tensors
from ..host_data import host_tensor
from ..signatures import overloads_of

_ACROSS_CHIPS = frozenset({"cluster_axis", "mesh_mapper", "num_links", "topology"})
_ONLY_PLACEMENT = ("compute_kernel_config", "memory_config", "queue_id", "cq_id", "sub_core_grids")


def golden_values(call: ScriptCall, operands: Sequence[Array]) -> list[Array]:
    """Raises `NotComputable`."""
    if getattr(call.operation, "golden_function", None) is None:
        raise NotComputable("TT-NN has no golden function for it")
    if importlib.util.find_spec("torch") is None:
        raise NotComputable("its golden function needs PyTorch, which is not installed")
    if call.prepared:
        raise NotComputable("its golden function does not take prepared weights")
    overloads = overloads_of(type(call.operation.function).__call__)
    if call.mesh != (1, 1) and any(each.name in _ACROSS_CHIPS for overload in overloads for each in overload):
        raise NotComputable("its golden function does not work chip by chip")
    return on_each_chip(call.mesh, operands, partial(_on_one_chip, call))


def _on_one_chip(call: ScriptCall, operands: Sequence[Array]) -> list[Array]:
    import torch

    tensors = [host_tensor(array, type) for array, type in zip(operands, call.operands, strict=True)]
    args = with_tensors(tuple(call.args), tensors.__getitem__)
    given = {name: value for name, value in call.kwargs.items() if name not in _ONLY_PLACEMENT}
    kwargs = {name: with_tensors(value, tensors.__getitem__) for name, value in given.items()}
    try:
        # Whatever it draws must not shift the numbers that the script draws next.
        with torch.random.fork_rng(devices=[]):
            args, kwargs = call.operation.preprocess_golden_function_inputs(args, kwargs)
            returned = call.operation.golden_function(*args, **kwargs)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise NotComputable(f"its golden function fails ({type(error).__name__}: {cause})") from None
    outputs = [each for each in flattened(returned) if isinstance(each, torch.Tensor)]
    if len(outputs) != len(call.results):
        raise NotComputable(f"its golden function gives {len(outputs)} results, and not {len(call.results)}")
    return [_as_result(output, type) for output, type in zip(outputs, call.results, strict=True)]


def _as_result(output: Any, type: TensorType) -> Array:
    if output.is_complex() or _without_ones(output.shape) != _without_ones(type.shape):
        raise NotComputable(f"its golden function gives the shape {list(output.shape)}, and TT-NN {list(type.shape)}")
    array = (output.float() if output.is_floating_point() else output).detach().numpy()
    held = as_held(np.array(array).reshape(type.shape), type)
    return stored(held, type.dtype, on_device=True, computed=True) if type.dtype.is_float else held


def _without_ones(shape: Sequence[int]) -> list[int]:
    return [size for size in shape if size != 1]
