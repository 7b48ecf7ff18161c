"""Mixtures of experts: routing tokens, and the fused expert layers."""

from __future__ import annotations

from types import MappingProxyType

from ...model.types import TILE, CoreRange
from .. import tensors
from ..calls import DEVICE, Call, Expression, Item, Member, Name, call
from . import configs
from .view import Binding, OpView

_COMBINED_OUTPUT = 5
"""Of the results of TT-NN's `moe_compute`, the one that the op gives."""
_MOST_CORES = 1024
_MOST_COLUMNS = 4
"""Of cores, over which the tiles of the hidden dimension are spread evenly."""


def topk_router_gpt(op: OpView) -> Call:
    input, weight, bias = op.operands
    options = {"weight_tensor": weight, "bias_tensor": bias, **op.take("k", "num_experts")}
    return call("experimental.topk_router_gpt", input, **options)


def all_to_all_dispatch(op: OpView) -> Call:
    op.ignore("num_devices")  # TT-NN takes it from the mesh.
    return call("all_to_all_dispatch", *op.operands, **op.take("cluster_axis"), memory_config=op.memory_config)


def all_to_all_dispatch_metadata(op: OpView) -> Call:
    op.ignore("num_devices")
    given = op.padded_operands(8)
    inputs = given[:4]
    outputs = given[4:7]
    semaphore = given[7]
    return call(
        "experimental.all_to_all_dispatch_metadata",
        *inputs,
        **op.take("cluster_axis"),
        output_tensors=outputs if any(outputs) else None,
        # Older releases name a core instead of bringing buffers and a semaphore.
        drain_sync_tilizer_core=op.convert("drain_core", configs.sizes),
        cross_device_semaphore=semaphore,
    )


def all_to_all_combine(op: OpView) -> Call:
    op.ignore("num_devices", "num_experts_per_tok")  # TT-NN takes them from the mesh and the operands.
    options = op.take("cluster_axis", "output_shard_dim")
    return call("all_to_all_combine", *op.operands, **options, memory_config=op.memory_config)


def moe_expert_token_remap(op: OpView) -> Call:
    return call("moe_expert_token_remap", *op.operands, **op.take("reduction_size"), memory_config=op.memory_config)


def selective_reduce_combine(op: OpView) -> Call:
    """The IR does not say how it is laid out. These are the runtime's fixed choices."""
    op.ignore("experts")
    return call(
        "experimental.selective_reduce_combine",
        *op.operands,
        **op.take("hidden_size", "batch_size", "seq_size", "select_experts_k"),
        cluster_axis=0,
        topology=configs.topology("ring"),
        num_links=4,
        token_parallel_core_dim=4,
        data_parallel_core_dim=3,
        worker_cores=[call("CoreCoord", x, y) for y in range(4) for x in range(1, 4)],
        mux_core_range_set=tensors.core_range_set([CoreRange(4, 0, 5, 3)]),
    )


def moe_gpt(op: OpView) -> Call:
    input, *rest = op.operands
    names = ("expert_indices", "expert_scores", "expert_mapping", "w0_w1_tensor", "w2_tensor")
    options = op.take("output_height_shard_dim", "output_width_shard_dim", "hidden_size", "cluster_axis")
    return call("experimental.moe_gpt", input, **dict(zip(names, rest, strict=True)), **options)


def prepare_weights(name: str, count: int) -> Binding:
    """The binding that packs `count` weights of the experts, each of which may have a bias."""

    def make(op: OpView) -> Call:
        operands = [operand for operand in op.padded_operands(2 * count) if operand]
        layers, experts, *_ = op.type_of(operands[0]).shape
        has_bias = len(operands) > count
        variant = "with_bias" if has_bias else "for_moe_compute"
        packed = call(
            f"experimental.prepare_{name}_tensor_{variant}",
            *operands,
            L=layers,
            E=experts,
            **op.take(K="hidden_size", N="intermediate_size"),
        )
        memory_configs = call(
            "experimental.get_weight_mem_configs",
            DEVICE,
            num_layers=layers,
            experts_per_device=experts,
            **op.take("hidden_size", "intermediate_size"),
            has_bias=has_bias,
        )
        memory = Member(memory_configs, name)
        return call("experimental.quantize_weights_via_host", packed, dtype=Name("bfloat4_b"), memory_config=memory)

    return Binding(make)


def allocate_moe_compute_semaphore(op: OpView) -> Call:
    rows = op["output_height_shard_dim"]
    hidden = op["hidden_size"]
    hidden_tiles = hidden // TILE
    columns = max(count for count in range(1, _MOST_COLUMNS + 1) if hidden_tiles % count == 0)
    if rows > _MOST_CORES:
        raise tensors.Unbound(f"no chip has the {rows} cores that it asks for")
    mux = configs.core_range_set(op["mux_core_range_set"])
    cores = call("experimental.get_moe_combine_cores", DEVICE, rows, columns, hidden, mux)
    ranges = [call("CoreRange", Item(cores, index), Item(cores, index)) for index in range(rows * columns)]
    return call("create_global_semaphore", DEVICE, call("CoreRangeSet", ranges), op.get("initial_value"))


def moe_compute(op: OpView) -> Expression:
    *operands, output, semaphore = op.padded_operands(8)
    activation = op.get("activation_function").upper()
    results = call(
        "experimental.moe_compute",
        *operands,
        **op.take("layer_id", "output_height_shard_dim", "intermediate_size", "has_bias", "cluster_axis", "num_links"),
        topology=op.convert("topology", configs.topology),
        mux_core_range_set=op.convert("mux_core_range_set", configs.core_range_set),
        optional_output_tensor=output,
        optional_cross_device_semaphore=semaphore,
        activation_type=Name(f"operations.ccl.MoEActivationFunction.{activation}"),
    )
    if len(op.op.results) != 1:
        raise tensors.Unbound("it has the several results of older releases")
    return Item(results, _COMBINED_OUTPUT)


BINDINGS = MappingProxyType(
    {
        "all_to_all_combine": Binding(all_to_all_combine),
        "all_to_all_dispatch": Binding(all_to_all_dispatch),
        "all_to_all_dispatch_metadata": Binding(all_to_all_dispatch_metadata),
        "allocate_moe_compute_semaphore": Binding(allocate_moe_compute_semaphore),
        "moe_compute": Binding(moe_compute),
        "moe_expert_token_remap": Binding(moe_expert_token_remap),
        "moe_gpt": Binding(moe_gpt),
        "prepare_moe_compute_w0_w1_weights": prepare_weights("w0_w1", 2),
        "prepare_moe_compute_w2_weights": prepare_weights("w2", 1),
        "selective_reduce_combine": Binding(selective_reduce_combine),
        "topk_router_gpt": Binding(topk_router_gpt),
    }
)
