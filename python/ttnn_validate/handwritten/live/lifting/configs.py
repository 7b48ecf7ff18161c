"""TT-NN's configuration objects, given as expressions, as the dialect's attributes."""

from __future__ import annotations

from types import MappingProxyType

from ....device.bindings.configs import MATMUL_CONFIGS
from ....device.calls import Call, Expression, Name
from ....device.tensors import DATA_TYPES
from ....dialect import attributes as spell
from ....host.keywords import config_fields
from ....ir.syntax import quote

_STRUCTS = MappingProxyType(
    {
        **{python: struct for struct, python in MATMUL_CONFIGS.items()},
        "Conv2dConfig": "conv2d_config",
        "SDPAProgramConfig": "sdpa_program_config",
        "WormholeComputeKernelConfig": "device_compute_kernel_config",
    }
)
_ONLY_PLACEMENT = frozenset(
    {
        "allowed_worker_cores",
        "core_grid",
        "hop_cores",
        "override_output_sharding_config",
        "sub_core_grids",
        "throttle_level",
    }
)
_DTYPES = MappingProxyType({f"DataType.{name}": dtype for dtype, name in DATA_TYPES.items()})


class NoOp(Exception):
    """The call is none of the dialect's ops, or uses something that the op cannot say."""


def attribute_text(value: Expression) -> str:
    match value:
        case bool():
            return spell.boolean(value)
        case int():
            return spell.integer(value, "i64")
        case float():
            return spell.number(value)
        case str():
            return quote(value)
        case list() | tuple():
            return f"[{', '.join(map(attribute_text, value))}]"
        case Call(function="Shape" | "MeshCoordinate", args=(sizes,)):
            return attribute_text(sizes)
    raise NoOp(f"the dialect has no attribute for {value}")


def config_text(attribute: str, config: Expression) -> str:
    if not isinstance(config, Call) or config.function not in _STRUCTS:
        raise NoOp(f"its {attribute} is not of a known kind")
    fields = {}
    for name, value in config.kwargs.items():
        if name.lower() in config_fields(attribute) and name not in _ONLY_PLACEMENT:
            fields[name.lower()] = _field(name, value)
        elif name not in _ONLY_PLACEMENT:
            raise NoOp(f"the dialect has no field {name}")
    return spell.config(_STRUCTS[config.function], **fields)


def activation_text(activation: Expression) -> str:
    match activation:
        case str():
            return quote(activation)
        case Name():
            return spell.activation(_member(activation))
        case Call(function="UnaryWithParam", args=(op_type, *parameters)):
            return spell.activation(_member(op_type), *parameters)
        case list() | tuple():
            return f"[{', '.join(map(activation_text, activation))}]"
    raise NoOp("its activation is not of a known form")


def _field(name: str, value: Expression) -> spell.Field:
    match value:
        case _ if name.endswith("activation") and isinstance(value, Call):
            return activation_text(value)
        case Name(path):
            return str(_DTYPES.get(path, _member(value)))
        case Call(function="CoreCoord", args=(x, y)):
            return spell.core_coord(x, y)
        case None | bool() | int():
            return value
    raise NoOp(f"its field {name} is not of a known form")


def _member(name: Name) -> str:
    return name.path.rpartition(".")[2].lower()
