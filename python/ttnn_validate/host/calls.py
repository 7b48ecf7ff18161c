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

_OPERAND_ACTIVATIONS = ("input_tensor_a_activations", "input_tensor_b_activations")
_NOT_PASSED_ON = frozenset(
    {
        # These say how the op runs, and not what it computes.
        "compute_config",
        "conv2d_config",
        "conv2d_slice_config",
        "conv3d_config",
        "core_grid",
        "matmul_program_config",
        "operandSegmentSizes",
        "program_config",
        # The result's type says these too.
        "dtype",
        "layout",
        "memory_config",
        "output_dtype",
        "shape",
        # These are applied around the function.
        "activation",
        "activations",
        *_OPERAND_ACTIVATIONS,
    }
)
_NAMED_APPROXIMATIONS = MappingProxyType({"exp": "exp", "gelu_approx": "gelu", "sigmoid_approx": "sigmoid"})
"""The activations that are approximate when given by name alone, and the function that each stands for."""
_PARAMETER_IS_A_MODE = frozenset({*APPROXIMATIONS, "erf", "erfc", "log", "log1p", "mish", "rsqrt", "sqrt"})
"""The activations whose parameters choose how they are computed, and not what."""


@dataclass(frozen=True, slots=True)
class Activation:
    """An element-wise function that is fused into an op."""

    name: str
    parameters: tuple[float, ...] = ()
    approximate: bool = False

    @property
    def function(self) -> Callable[..., Any]:
        return ACTIVATIONS[self.name]


@dataclass(frozen=True, slots=True)
class HostCall:
    """How to call an op's function."""

    semantics: Semantics
    operands: tuple[int | None, ...]
    """For each positional argument, the op's operand, or None for an optional one that is absent."""
    keywords: Mapping[str, Any] = field(hash=False)
    takes_math: bool
    """The function wants to be told which arithmetic to use."""
    before: tuple[tuple[Activation, ...], ...]
    """What to apply first to each of the first two operands."""
    after: tuple[Activation, ...]
    """What to apply to the results."""


def array_dtype(dtype: DType) -> np.dtype[Any]:
    """The NumPy type that holds a tensor's elements on the host."""
    return np.dtype(np.float32) if dtype.is_float else numpy_dtype(dtype)


def host_call(op: Op, destinations: int = 0) -> HostCall:
    """The call that computes an op. Raises `NotComputable`.

    The last `destinations` operands only lend their memory, as in older TTIR.
    """
    if op.name not in SEMANTICS:
        raise NotComputable(f"{op.name} has no host semantics")
    semantics = SEMANTICS[op.name]
    names, _ = _keyword_names(semantics.function)
    keywords = _attribute_keywords(op, semantics)
    if "shape" in names:
        keywords["shape"] = op.results[0].tensor.shape
    if "dtype" in names:
        keywords["dtype"] = array_dtype(op.results[0].tensor.dtype).name
    if "source" in names:
        keywords["source"] = op.operands[0].tensor.dtype.value
    before = tuple(_activations(op.attributes.get(name)) for name in _OPERAND_ACTIVATIONS)
    return HostCall(
        semantics,
        operands=_operands(op, destinations),
        keywords=keywords,
        takes_math="math" in names,
        before=before,
        after=_result_activations(op),
    )


def _attribute_keywords(op: Op, semantics: Semantics) -> dict[str, Any]:
    if "*" in semantics.ignores:
        return {}
    names, takes_any = _keyword_names(semantics.function)
    keywords = {}
    for name, value in op.attributes.items():
        is_compilers_note = "." in name
        if is_compilers_note or name in _NOT_PASSED_ON or name in semantics.ignores:
            continue
        if name not in names and not takes_any:
            raise NotComputable(f"its host semantics do not take the attribute '{name}'")
        keywords[name] = _plain(name, value)
    return keywords


@cache
def _keyword_names(function: Callable[..., Any]) -> tuple[frozenset[str], bool]:
    """The attributes that a function takes, and whether it takes any other."""
    if isinstance(function, np.ufunc):
        return frozenset(), False
    parameters = inspect.signature(function).parameters.values()
    named = (p.name for p in parameters if p.kind is p.KEYWORD_ONLY or p.default is not p.empty)
    return frozenset(named), any(p.kind is p.VAR_KEYWORD for p in parameters)


def _operands(op: Op, destinations: int) -> tuple[int | None, ...]:
    """The positions of the tensors that it reads, and None for each absent operand before the last of them."""
    tensors = [position for position, value in enumerate(op.operands) if isinstance(value.type, TensorType)]
    read = tensors[: len(tensors) - destinations]
    positions: list[int | None] = []
    start = 0
    for size in op.attributes.get("operandSegmentSizes", (len(op.operands),)):
        if size:
            positions += [position for position in range(start, start + size) if position in read]
        else:
            positions.append(None)
        start += size
    while positions and positions[-1] is None:
        positions.pop()
    return tuple(positions)


def _plain(name: str, value: Any) -> Any:
    """An attribute's value as numbers, strings, tuples or an array."""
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
    """A mesh of one axis counts as a single row."""
    return (None, *dims)[-2:]


def _result_activations(op: Op) -> tuple[Activation, ...]:
    """Those of the first place that names any."""
    candidates = []
    if matmul_config := program_config(op):
        candidates.append(matmul_config.fields.get("fused_activation"))
    conv_config = op.attributes.get("conv2d_config")
    if isinstance(conv_config, Struct):
        candidates.append(conv_config.fields.get("activation"))
    candidates.append(op.attributes.get("activation"))
    candidates.append(op.attributes.get("activations"))
    return _activations(next((candidate for candidate in candidates if candidate), None))


def _activations(value: Any) -> tuple[Activation, ...]:
    """From an attribute that names none, one or several."""
    if isinstance(value, tuple):
        return tuple(_activation(item) for item in value)
    return (_activation(value),) if value else ()


def _activation(value: Any) -> Activation:
    if isinstance(value, Struct):
        activation = _activation_with_parameters(value)
    elif value in _NAMED_APPROXIMATIONS:
        activation = Activation(_NAMED_APPROXIMATIONS[value], approximate=True)
    else:
        activation = Activation(value)
    if activation.name not in ACTIVATIONS:
        raise NotComputable(f"the activation {activation.name} has no host semantics")
    return activation


def _activation_with_parameters(unary: Struct) -> Activation:
    name = unary.fields["op_type"]
    parameters = tuple(unary.fields.get("params", ()))
    if name not in _PARAMETER_IS_A_MODE:
        return Activation(name, parameters)
    # A sigmoid's first parameter says which part of a tile it covers.
    modes = parameters[1:] if name == "sigmoid" else parameters
    return Activation(name, approximate=name in APPROXIMATIONS and any(modes))
