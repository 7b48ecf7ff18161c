"""Turns an op into a call of its function, as data. The interpreter makes the call, and the script writer prints it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from ..dialect.vocabulary import OPERAND_ACTIVATIONS
from ..model.attributes import Struct
from ..model.program import Op
from ..model.types import TensorType
from .chip.approximate import APPROXIMATIONS
from .chip.compute import program_config
from .exact import NotComputable
from .keywords import array_dtype as array_dtype
from .keywords import keyword_names, keywords_of
from .ops.registry import SEMANTICS
from .ops.unary import ACTIVATIONS
from .semantics import Semantics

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


def host_call(op: Op, destinations: int = 0) -> HostCall:
    """The call that computes an op. Raises `NotComputable`.

    The last `destinations` operands only lend their memory, as in older TTIR.
    """
    if op.name not in SEMANTICS:
        raise NotComputable(f"{op.name} has no host semantics")
    semantics = SEMANTICS[op.name]
    names, _ = keyword_names(semantics.function)
    keywords = keywords_of(op, semantics)
    before = tuple(_activations(op.attributes.get(name)) for name in OPERAND_ACTIVATIONS)
    return HostCall(
        semantics,
        operands=_operands(op, destinations),
        keywords=keywords,
        takes_math="math" in names,
        before=before,
        after=_result_activations(op),
    )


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
