"""Ops as older releases of tt-mlir spell them."""

from bindings.graphs import Case
from bindings.one_chip import CONV, PAGED_DECODE, POOL, PREPARED
from bindings.two_chips import AXIS, DEVICES, DISPATCHED, NORM, TOKENS

_BF16 = "#ttcore.supportedDataTypes<bf16>"
_DRAM = "memory_config = #ttnn.memory_config<#ttnn.buffer_type<dram>, <interleaved>>"
_SHARDS = """memory_config = #ttnn.memory_config<#ttnn.buffer_type<l1>, <height_sharded>,
    #ttnn.shard_spec<<[#ttnn.core_range<(0,0), (1,0)>]>, <32x32>, <row_major>, <physical>>>"""
_SHARDED = """tensor<64x32xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1),
    <2x1, (d0, d1) -> (0, d0 floordiv 8, d0 mod 8)>,
    memref<1x1x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<l1>>, <height_sharded>>>"""
_CONV_CONFIG = """conv2d_config = #ttnn.conv2d_config<dtype = bf16, weights_dtype = bf16, activation = "{}",
    preprocess_weights_on_device = false, always_preprocess_weights = false, enable_split_reader = true,
    enable_subblock_padding = false, in_place = false>"""

ONE_CHIP = (
    Case("add", "32x64 32x64 -> 32x64", f"output_dtype = {_BF16}, {_DRAM}"),
    Case("maximum", "32x64 32x64 -> 32x64", f"dtype = {_BF16}"),
    Case("to_layout", "32x64:rm device -> 32x64", f"layout = #ttnn.layout<tile>, dtype = {_BF16}, {_DRAM}"),
    Case("to_memory_config", "64x32 -> sharded", _SHARDS, {"sharded": _SHARDED}),
    Case("to_dtype", "32x64:f32:host -> 32x64:host", f"dtype = {_BF16}"),
    Case("constant", "-> 2:f32", "value = dense<[1.0, 2.0]> : tensor<2xf32>"),
    Case("pow", "32x64 32x64 -> 32x64"),
    Case("slice", "32x64 -> 8x64", "begins = [0, 0], ends = [8, 64], step = [1, 1]"),
    Case("moreh_cumsum", "32x64 -> 32x64", "dim = 0"),
    Case("argmax", "32x64:rm -> 32:u32:rm", "dim = 1, keep_dim = false, use_multicore = true"),
    Case("scatter", "32x64:rm 8x64:si32:rm 8x64:rm -> 32x64:rm", "dim = 0 : i32"),
    Case("batch_norm", f"2x4x32x32 {'1x4x1x1 ' * 4} -> 2x4x32x32", "training = false, momentum = 0.1 : f32"),
    Case("group_norm", "1x1x256x256 - - - -> 1x1x256x256", "num_groups = 8, core_grid = #ttnn.core_coord<8, 8>"),
    Case("max_pool2d", "1x1x64x32:rm -> 1x1x16x32:rm", f"{POOL}, padding = array<i32: 0, 0>, in_place_halo = false"),
    Case("conv2d", "1x1x64x32 64x32x3x3:rm:host device -> 1x1x64x64", f"{CONV}, {_CONV_CONFIG.format('relu')}"),
    Case(
        "prepare_conv2d_weights",
        "64x32x3x3:rm:host device -> 1x1x288x64",
        f'{PREPARED}, has_bias = false, weights_format = "OIHW", {_CONV_CONFIG.format("")}',
    ),
    Case("paged_scaled_dot_product_attention_decode", PAGED_DECODE, "core_grid = #ttnn.core_coord<4, 4>"),
    Case("create_global_semaphore", "-> semaphore", "core_range = #ttnn.core_range<(0,0), (1,1)>"),
)

MESH_SHARD = """shard_direction = #ttcore.shard_direction<{}>, shard_type = #ttcore.shard_type<{}>,
    shard_shape = array<i64: 1, 2>, shard_dims = array<i64: -1, 1>"""
TWO_CHIPS = (
    Case("all_gather", "1x1x32x64 device -> 1x1x32x128", f"all_gather_dim = 3 : si32, {AXIS}"),
    Case("mesh_shard", "32x64:rm:host device -> 32x32:rm:host", MESH_SHARD.format("full_to_shard", "devices")),
    Case("collective_permute", "32x64 device -> 32x64", "source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>"),
    Case("point_to_point", "32x64 -> 32x64", "send_coord = array<i64: 0, 1>, receive_coord = array<i64: 0, 0>"),
    Case(
        "all_to_all_dispatch_metadata", f"{TOKENS} -> {DISPATCHED}", f"{DEVICES}, drain_core = #ttnn.core_coord<0, 0>"
    ),
    Case(
        "distributed_rms_norm",
        "1x1x32x128:width=4x1 4x32:rm - 1x1x32x32:f32:width=1x1 device -> 1x1x32x128:width=4x1",
        NORM,
    ),
)
