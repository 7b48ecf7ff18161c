"""Ops across the chips of a mesh."""

from __future__ import annotations

from types import MappingProxyType

from ...model.attributes import Struct
from .. import tensors
from ..calls import DEVICE, Call, Expression, Name, call
from . import configs
from .view import Binding, OpView


def routing(op: OpView) -> dict[str, Expression]:
    return {
        **op.take("cluster_axis", "num_links"),
        "topology": op.convert("topology", configs.topology),
        "subdevice_id": op.convert("sub_device_id", lambda number: call("SubDeviceId", number)),
        "memory_config": op.memory_config,
    }


def all_gather(op: OpView) -> Call:
    return call("all_gather", op.input, op["all_gather_dim"], **routing(op))


def all_reduce(op: OpView) -> Call:
    op.accept("reduce_type", "sum")
    return call("all_reduce", op.input, **routing(op))


def all_reduce_async(op: OpView) -> Call:
    reduction = Name(f"ReduceType.{op['reduce_type'].capitalize()}")
    return call("experimental.all_reduce_async", op.input, mesh_device=DEVICE, math_op=reduction, **routing(op))


def reduce_scatter(op: OpView) -> Call:
    op.accept("reduce_type", "sum")
    return call("reduce_scatter", op.input, op["scatter_dim"], **routing(op), compute_kernel_config=op.compute_config)


def mesh_partition(op: OpView) -> Call:
    return call("mesh_partition", op.input, op["dim"], **op.take("cluster_axis"), memory_config=op.memory_config)


def point_to_point(op: OpView) -> Call:
    input, output = op.padded_operands(2)
    sender = call("MeshCoordinate", list(op.in_either_spelling("sender_coord")))
    receiver = call("MeshCoordinate", list(op.in_either_spelling("receiver_coord")))
    return call("point_to_point", input, sender_coord=sender, receiver_coord=receiver, output_tensor=output)


def _received(op: OpView) -> Expression:
    """What stands in for the result of a `point_to_point`."""
    _, output = op.padded_operands(2)
    return tensors.blank_tensor(op.result) if output is None else output


def create_global_semaphore(op: OpView) -> Call:
    cores = op.get("core_range_set")
    if not cores:
        # Older releases give one range.
        cores = Struct("core_range_set", (op["core_range"],))
    return call("create_global_semaphore", DEVICE, configs.core_range_set(cores), op.get("initial_value"))


def reset_global_semaphore(op: OpView) -> Call:
    return call("reset_global_semaphore_value", op.input, op["value"])


BINDINGS = MappingProxyType(
    {
        "all_gather": Binding(all_gather),
        "all_reduce": Binding(all_reduce),
        "all_reduce_async": Binding(all_reduce_async),
        "create_global_semaphore": Binding(create_global_semaphore),
        "mesh_partition": Binding(mesh_partition),
        # A mock crashes on any program that leaves some of its chips idle.
        "point_to_point": Binding(
            point_to_point, caveat="on a mock, its temporary buffer is not counted", stand_in=_received
        ),
        "reduce_scatter": Binding(reduce_scatter),
        "reset_global_semaphore": Binding(reset_global_semaphore),
    }
)
