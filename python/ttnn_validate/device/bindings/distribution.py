"""Ops that split a host tensor over a mesh, or join its parts."""

from __future__ import annotations

from collections.abc import Container
from types import MappingProxyType
from typing import Any

from ...model.types import TILE, TensorType
from .. import tensors
from ..calls import DEVICE, Call, Expression, call
from . import configs
from .view import Binding, OpView


def _mesh_shape(sizes: tuple[int, ...]) -> Call:
    return call("MeshShape", list(sizes))


def _sharded_dimension(placement: Any) -> int | None:
    if placement == "replicate":
        return None
    kind, dimension = placement.args
    return {"shard": int(dimension), "replicate": None}[kind]


def _placements(placements: tuple[Any, ...]) -> list[Call]:
    dimensions = map(_sharded_dimension, placements)
    return [call("PlacementReplicate") if dim is None else call("PlacementShard", dim) for dim in dimensions]


def _sample(op: OpView, type: TensorType, whole: Container[int] = ()) -> Expression:
    """A blank corner of a large tensor, which keeps the dimensions in `whole`."""
    rank = len(type.shape)
    shape = []
    for axis, size in enumerate(type.shape):
        stays_whole = axis in whole or axis - rank in whole
        shape.append(size if stays_whole else min(size, TILE))
    return op.sample_of(type, shape)


def distribute_tensor(op: OpView) -> Call:
    op.ignore("cq_id")  # The runtime ignores it too.
    config = op["mapper_config"]
    source = op.type_of(op.input)
    fields = configs.keywords(config, placements=_placements, mesh_shape_override=_mesh_shape)
    input: Expression = op.input
    if op.mock and tensors.is_large_on_host(source) and tensors.is_large_on_host(op.result):
        dimensions = map(_sharded_dimension, config.fields["placements"])
        input = _sample(op, source, whole={dim for dim in dimensions if dim is not None})
    mapper = call("create_mesh_mapper", DEVICE, call("MeshMapperConfig", **fields))
    return call("distribute_tensor", input, mapper)


def aggregate_tensor(op: OpView) -> Call:
    fields = configs.keywords(op["composer_config"], dims=list, mesh_shape_override=_mesh_shape)
    source = op.type_of(op.input)
    input: Expression = op.input
    if op.mock and source.on_host:
        # The operand may be a stand-in, which has no part for each chip.
        part = _sample(op, source) if tensors.is_large_on_host(op.result) else tensors.blank_tensor(source)
        input = call("distribute_tensor", part, call("replicate_tensor_to_mesh_mapper", DEVICE))
    composer = call("create_mesh_composer", DEVICE, call("MeshComposerConfig", **fields))
    return call("aggregate_tensor", input, composer)


BINDINGS = MappingProxyType(
    {
        "aggregate_tensor": Binding(aggregate_tensor, host_operands=(0,)),
        "distribute_tensor": Binding(distribute_tensor, host_operands=(0,)),
    }
)
