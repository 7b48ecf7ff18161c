"""Turns an op into a call of its function, as data. The interpreter makes the call, and the script writer prints it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import Any

import numpy as np

from ..ir.dense import dense_array, numpy_dtype
from ..model.attributes import Dense, Raw, Struct
from ..model.program import Op
from ..model.types import DType, TensorType
from .chip.approximate import APPROXIMATIONS
from .chip.compute import program_config
from .exact import NotComputable
from .ops.registry import SEMANTICS
from .ops.unary import ACTIVATIONS
from .semantics import Semantics

_BEFORE = ("input_tensor_a_activations", "input_tensor_b_activations")
_AFTER = ("activation", "activations")
_HOW_IT_RUNS = frozenset(
    {
        *("compute_config", "conv2d_config", "conv2d_slice_config", "conv3d_config", "core_grid", "dtype"),
        *("matmul_program_config", "memory_config", "operandSegmentSizes", "output_dtype", "program_config"),
        *("layout", "shape", *_BEFORE, *_AFTER),
    }
)
_NAMED_APPROXIMATIONS = MappingProxyType({"exp": "exp", "gelu_approx": "gelu", "sigmoid_approx": "sigmoid"})
_PARAMETER_IS_A_MODE = frozenset({*APPROXIMATIONS, "erf", "erfc", "log", "log1p", "mish", "rsqrt", "sqrt"})


@dataclass(frozen=True, slots=True)
class Activation:
    name: str
    parameters: tuple[float, ...] = ()
    approximate: bool = False

    @property
    def function(self) -> Callable[..., Any]:
        return ACTIVATIONS[self.name]


@dataclass(frozen=True, slots=True)
class HostCall:
    semantics: Semantics
    operands: tuple[int | None, ...]
    """For each positional argument, the op's operand, or None for an optional one that is absent."""
    keywords: Mapping[str, Any] = field(hash=False)
    takes_math: bool
    before: tuple[tuple[Activation, ...], ...]
    """For the first two operands."""
    after: tuple[Activation, ...]


def array_dtype(dtype: DType) -> np.dtype[Any]:
    """What holds a tensor's elements on the host."""
    return np.dtype(np.float32) if dtype.is_float else numpy_dtype(dtype)


def host_call(op: Op, destinations: int = 0) -> HostCall:
    """Raises `NotComputable`. The last `destinations` operands only lend their memory, as in older TTIR."""
    if op.name not in SEMANTICS:
        raise NotComputable(f"{op.name} has no host semantics")
    semantics = SEMANTICS[op.name]
    names, open_ended = _keyword_names(semantics.function)
    keywords = {}
    for name, value in op.attributes.items():
        if "." in name or name in _HOW_IT_RUNS or name in semantics.ignores or "*" in semantics.ignores:
            continue
        if name not in names and not open_ended:
            raise NotComputable(f"its host semantics do not take the attribute '{name}'")
        keywords[name] = _plain(name, value)
    if "shape" in names:
        keywords["shape"] = op.results[0].tensor.shape
    if "dtype" in names:
        keywords["dtype"] = array_dtype(op.results[0].tensor.dtype).name
    if "source" in names:
        keywords["source"] = op.operands[0].tensor.dtype.value
    before = tuple(_activations(op.attributes.get(name)) for name in _BEFORE)
    return HostCall(semantics, _operands(op, destinations), keywords, "math" in names, before, _fused(op))


@cache
def _keyword_names(function: Callable[..., Any]) -> tuple[frozenset[str], bool]:
    """The attributes that a function takes, and whether it takes any other."""
    if isinstance(function, np.ufunc):
        return frozenset(), False
    parameters = inspect.signature(function).parameters.values()
    named = (p.name for p in parameters if p.kind is p.KEYWORD_ONLY or p.default is not p.empty)
    return frozenset(named), any(p.kind is p.VAR_KEYWORD for p in parameters)


def _operands(op: Op, destinations: int) -> tuple[int | None, ...]:
    positions: list[int | None] = []
    start = 0
    for size in op.attributes.get("operandSegmentSizes", (len(op.operands),)):
        positions += range(start, start + size) if size else [None]
        start += size
    kept = [i for i, value in enumerate(op.operands) if isinstance(value.type, TensorType)]
    kept = kept[: len(kept) - destinations]
    positions = [position for position in positions if position is None or position in kept]
    while positions and positions[-1] is None:
        positions.pop()
    return tuple(positions)


def _plain(name: str, value: Any) -> Any:
    match value:
        case Dense():
            elements = dense_array(value)
            if elements is None:
                raise NotComputable("its elements were left out when the module was printed")
            return elements.astype(array_dtype(value.type.dtype), order="K", copy=False)
        case Struct(name="mesh_mapper_config"):
            placements = value.fields["placements"]
            return _on_two_axes([item.args[1] if isinstance(item, Struct) else None for item in placements])
        case Struct(name="mesh_composer_config"):
            dims = value.fields["dims"]
            sizes = value.fields.get("mesh_shape_override") or [0] * len(dims)
            return _on_two_axes([None if size == 1 else dim for dim, size in zip(dims, sizes, strict=True)])
        case Struct() | Raw():
            raise NotComputable(f"its attribute '{name}' is not of a known form")
    return value


def _on_two_axes(dims: list[int | None]) -> tuple[int | None, ...]:
    return (None, *dims)[-2:]


def _fused(op: Op) -> tuple[Activation, ...]:
    matmul, conv = program_config(op), op.attributes.get("conv2d_config")
    fused = matmul.fields.get("fused_activation") if matmul else None
    fused = fused or (conv.fields.get("activation") if isinstance(conv, Struct) else None)
    return _activations(fused or op.attributes.get("activation") or op.attributes.get("activations"))


def _activations(value: Any) -> tuple[Activation, ...]:
    return tuple(map(_activation, value if isinstance(value, tuple) else [value] if value else []))


def _activation(value: Any) -> Activation:
    if isinstance(value, Struct):
        name, parameters = value.fields["op_type"], tuple(value.fields.get("params", ()))
        # A sigmoid's first parameter says which part of a tile it covers.
        modes = parameters[name == "sigmoid" :] if name in _PARAMETER_IS_A_MODE else ()
        approximate = name in APPROXIMATIONS and any(modes)
        activation = Activation(name, () if name in _PARAMETER_IS_A_MODE else parameters, approximate)
    else:
        activation = Activation(_NAMED_APPROXIMATIONS.get(value, value), (), value in _NAMED_APPROXIMATIONS)
    if activation.name not in ACTIVATIONS:
        raise NotComputable(f"the activation {activation.name} has no host semantics")
    return activation
