"""Ops across the chips of a mesh."""

from __future__ import annotations

from types import MappingProxyType

from ..calls import Call, Expression, Name, call
from ..tensors import Unbound
from .view import Binding, OpView


def _routing(op: OpView) -> dict[str, Expression]:
    return {
        **op.take("cluster_axis", "num_links"),
        "topology": op.convert("topology", lambda text: Name(f"Topology.{text.capitalize()}")),
        "subdevice_id": op.convert("sub_device_id", lambda number: call("SubDeviceId", number)),
        "memory_config": op.memory_config,
    }


def all_gather(op: OpView) -> Call:
    return call("all_gather", *op.operands, op["all_gather_dim"], **_routing(op))


def all_reduce(op: OpView) -> Call:
    if op["reduce_type"] != "sum":
        raise Unbound(f"TT-NN's all_reduce only sums, and this one takes the {op['reduce_type']}")
    return call("all_reduce", *op.operands, **_routing(op))


BINDINGS = MappingProxyType({"all_gather": Binding(all_gather), "all_reduce": Binding(all_reduce)})
