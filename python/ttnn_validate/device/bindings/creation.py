"""Ops that make a tensor from nothing."""

from __future__ import annotations

from types import MappingProxyType

from .. import tensors
from ..calls import DEVICE, Call, Expression, call
from . import configs
from .view import Binding, OpView


def _placement(op: OpView) -> dict[str, Expression]:
    return {"dtype": op.dtype, "layout": op.layout, "device": op.device, "memory_config": op.memory_config}


def get_device(op: OpView) -> Expression:
    # The device is opened beforehand, with this shape.
    op.ignore("mesh_shape", "mesh_offset")
    return DEVICE


def filled(function: str) -> Binding:
    return Binding(lambda op: call(function, configs.sizes(op["shape"]), **_placement(op)))


def full(op: OpView) -> Call:
    return call("full", configs.sizes(op["shape"]), op["fill_value"], **_placement(op))


def empty(op: OpView) -> Call:
    function = "empty" if op.device else "zeros"
    return call(function, configs.sizes(op["shape"]), **_placement(op))


def arange(op: OpView) -> Call:
    return call("arange", op["start"], op["end"], op["step"], **_placement(op))


def rand(op: OpView) -> Call:
    options = {**_placement(op), "device": DEVICE, **op.take("low", "high", "seed")}
    return call("rand", tensors.shape(configs.sizes(op["size"])), **options)


def constant(op: OpView) -> Call:
    value = op["value"]
    if value.literal is not None and value.type.volume != op.result.volume:
        raise tensors.Unbound(f"its value is {value.type}, and its result {op.result}")
    # NumPy takes long to import, and a mock seldom needs it.
    from ...ir.dense import dense_array

    elements = dense_array(value)
    if elements is None:
        # They were left out when the module was printed.
        return tensors.blank_tensor(op.result)
    return tensors.tensor_of(elements, op.result)


BINDINGS = MappingProxyType(
    {
        "arange": Binding(arange),
        "constant": Binding(constant),
        "empty": Binding(empty),
        "full": Binding(full),
        "get_device": Binding(get_device),
        "ones": filled("ones"),
        "rand": Binding(rand),
        "zeros": filled("zeros"),
    }
)
