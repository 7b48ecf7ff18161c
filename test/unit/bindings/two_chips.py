"""Ops that TT-NN must accept on a 1x2 Wormhole mesh, and the two that need other boards."""

from bindings.graphs import COMPUTE, Case, cores

AXIS = "cluster_axis = 1 : ui32"
_SUM = f"reduce_type = #ttcore.reduce_type<sum>, {AXIS}"
_ROUTE = "num_links = 1 : ui32, topology = #ttcore.topology<linear>, sub_device_id = 0 : ui32"
_ENDS = "sender_coord = array<i64: 0, 0>, receiver_coord = array<i64: 0, 1>"
MAPPER = """mapper_config = #ttnn.mesh_mapper_config<placements = [<replicate>, <shard, 1 : i32>],
    mesh_shape_override = [1 : ui32, 2 : ui32]>"""
_COMPOSER = "composer_config = #ttnn.mesh_composer_config<dims = [1 : i32], mesh_shape_override = [2 : ui32]>"
NORM = f"""{AXIS}, epsilon = 1.0e-5 : f32, {COMPUTE}, program_config = #ttnn.layernorm_sharded_multicore_program_config<
    compute_with_storage_grid_size = <4, 1>, subblock_w = 1, block_h = 1, block_w = 1, inplace = false>"""
COLLECTIVES = (
    Case("all_gather", "1x1x32x64 -> 1x1x32x128", f"all_gather_dim = 3 : si32, {AXIS}, {_ROUTE}"),
    Case("all_reduce", "1x1x32x64 -> 1x1x32x64", _SUM),
    Case("all_reduce_async", "1x1x32x64 -> 1x1x32x64", _SUM),
    Case("reduce_scatter", "1x1x32x64 -> 1x1x32x32", f"{_SUM}, scatter_dim = 3 : si32, {COMPUTE}"),
    Case("mesh_partition", "1x1x32x64 -> 1x1x32x32", f"dim = 3 : si32, {AXIS}"),
    Case("point_to_point", "32x64 -> 32x64", _ENDS),
    Case("point_to_point", "32x64 32x64 -> 32x64", _ENDS),
    Case("distribute_tensor", "32x64:rm:host device -> 32x32:rm:host", MAPPER),
    Case("distribute_tensor", "65536x65536:rm:host device -> 65536x32768:rm:host", MAPPER),
    Case("aggregate_tensor", "32x32:rm:host device -> 32x64:rm:host", _COMPOSER),
    Case("aggregate_tensor", "65536x32768:rm:host device -> 65536x65536:rm:host", _COMPOSER),
    Case(
        "distributed_rms_norm",
        "1x1x32x128:width=4x1 4x32:rm - 1x1x32x32:f32:width=1x1 semaphore device -> 1x1x32x128:width=4x1",
        NORM,
    ),
)

DEVICES = f"num_devices = 2, {AXIS}"
_METADATA = "1x4x4x2:u16:rm 1x1x8x2:u16:rm"
TOKENS = "32x1x1x128:rm:l1 32x1x1x2:u16:rm:l1 32x1x1x2:rm:l1 2x8:u16:rm"
DISPATCHED = "1x64x128:rm 1x64x2:u16:rm:height=1x1 1x64x2:rm:height=1x1"
_SIZES = "hidden_size = 384, intermediate_size = 384"
_MUX = f"output_height_shard_dim = 4, mux_core_range_set = {cores(3, 3, 1, 1)}"
_WEIGHT = "1x2x384x384:rm"
_BIAS = "1x2x384:rm"
_W0_W1, _W2 = (f"12x1x2x1x{rows}x128:bfp_bf4:dram:height=12x1" for rows in (224, 448))
_ROUTED = "1x64x384:rm 1x64x2:u16:rm:height=1x1 1x64x2:rm:height=1x1 2x4:u16:rm"
_GPT_WEIGHTS = " ".join(f"12x1x4x{groups}x2880x128:bfp_bf4:dram:height=12x1" for groups in (4, 2))
EXPERTS = (
    Case("all_to_all_dispatch", "2x1x4x64:rm 2x1x4x2:u16:rm 1x1x8x2:u16:rm -> 1x4x4x64:rm 1x4x4x2:u16:rm", DEVICES),
    Case("all_to_all_combine", f"4x4x4x64:rm {_METADATA} -> 2x4x2x64:rm", f"{DEVICES}, num_experts_per_tok = 2"),
    Case("all_to_all_combine", f"4x4x4x64:rm {_METADATA} -> 2x2x4x64:rm", f"{DEVICES}, output_shard_dim = 1"),
    Case("all_to_all_dispatch_metadata", f"{TOKENS} {DISPATCHED} semaphore -> {DISPATCHED}", DEVICES),
    Case(
        "moe_expert_token_remap",
        "1x4x32x8:rm 1x1x8x2:u16:rm 1x4x32x2:u16:rm -> 1x4x32x4:rm 1x1x4x4:u16:rm",
        "reduction_size = 32",
    ),
    Case("allocate_moe_compute_semaphore", "device -> semaphore", f"hidden_size = 384, {_MUX}"),
    Case("prepare_moe_compute_w0_w1_weights", f"{_WEIGHT} {_WEIGHT} - - device -> {_W0_W1}", _SIZES),
    Case("prepare_moe_compute_w0_w1_weights", f"{_WEIGHT} {_WEIGHT} {_BIAS} {_BIAS} device -> {_W0_W1}", _SIZES),
    Case("prepare_moe_compute_w2_weights", f"{_WEIGHT} device -> {_W2}", _SIZES),
    Case("prepare_moe_compute_w2_weights", f"{_WEIGHT} {_BIAS} device -> {_W2}", _SIZES),
    Case(
        "moe_compute",
        f"{_ROUTED} {_W0_W1} {_W2} 2x32x384:rm semaphore device -> 2x32x384:rm",
        f"""layer_id = 0, intermediate_size = 384, has_bias = false, {AXIS}, {_MUX}, num_links = 1,
        topology = #ttcore.topology<linear>, activation_function = #ttcore.moe_activation_function<swiglu>""",
    ),
    Case(
        "moe_gpt",
        f"""128x2880:rm:l1 128x4:u16:rm:height=1x1 128x4:rm:height=1x1 2x8:u16:rm:l1 {_GPT_WEIGHTS} -> 1x4:u32:rm:l1
        1x1548:u32:rm:l1 4x516:u32:rm:l1 64x2x32x2880:height=8x8 64x2x32x2880:rm:height=8x8""",
        f"hidden_size = 2880, output_height_shard_dim = 4, output_width_shard_dim = 3, {AXIS}",
    ),
)
CASES = (*COLLECTIVES, *EXPERTS)

BLACKHOLE_CASES = (
    Case("indexer_score_dsa", "1x8x32x128 1x1x64x128 1x1x32x8 -> 1x1x32x64:rm", "chunk_start_idx = 0 : ui32"),
)
# The runtime asks for four links along the first axis.
GALAXY_CASES = (
    Case(
        "selective_reduce_combine",
        "768x128:rm:height=3x4 1x256:u32:rm:l1 2x132:u32:rm:l1 1x4:u32:rm:l1 -> 2x16x384:rm",
        "hidden_size = 384, batch_size = 32, seq_size = 1, select_experts_k = 2, experts = 4",
    ),
)
