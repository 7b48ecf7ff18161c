"""The cases of reductions, matmuls, softmax and the norms. Some are long, since errors of accumulation need length."""

from .case import ALL, BF16, F32, FLOATS, INTEGERS, cases, compute_config

_PRECISE = compute_config("hifi4", fp32=True)
"""What tt-mlir gives most ops."""
_LONG_MATMUL = "32x2048 2048x32 -> 32x32"
_NEAR_ONE = "0.8..1.25"
_EPSILON = "1.0e-05 : f32"
_CHANNELS = "1x4x1x1 1x4x1x1:0.5..2 1x4x1x1 1x4x1x1"
_AFTER_GATHERING = "1x1x32x128 1x1x32x64:statistics - - -> 1x1x32x128"
_ONE_ROW_OF_CORES = """#ttnn.matmul_multi_core_reuse_multi_cast_1d_program_config<
    compute_with_storage_grid_size = #ttnn.core_coord<2, 2>, in0_block_w = 1, out_subblock_h = 1, out_subblock_w = 1,
    out_block_h = 1, out_block_w = 1, per_core_m = 1, per_core_n = 1, fuse_batch = false, mcast_in0 = true,
    gather_in0 = false, hop_cores = #ttnn.core_range_set<>, num_global_cb_receivers = 0, untilize_out = false>"""


def _along(axis):
    return {"dim_arg": f"[{axis} : i32]", "keep_dim": "true"}


REDUCTIONS = (
    *cases("sum max min", "32x96 -> 32x1", ALL, **_along(1)),
    *cases("mean", "32x96 -> 32x1", FLOATS, **_along(1)),
    *cases("sum", "96x64 -> 1x64", ALL, "columns", **_along(0)),
    *cases("sum mean", "24x32x32 -> 1x32x32", FLOATS, "batches", **_along(0)),
    *cases("sum", "32x4096 -> 32x1", FLOATS, "long hifi4", **_along(1), compute_config=compute_config("hifi4")),
    *cases("sum", "1024x64 -> 1x64", BF16, "tall lofi", **_along(0), compute_config=compute_config("lofi")),
    *cases("prod", f"8x32x32:{_NEAR_ONE} -> 32x32", FLOATS, dim_arg="0 : si64", keep_dim="false"),
    *cases("argmax", "32x64:rm:distinct -> 32:u32:rm", ALL, dim="1 : si32", keep_dim="false"),
    *cases("cumsum", "64x32 -> 64x32", ALL, dim="0 : si32"),
    *cases("cumprod", f"64x32:{_NEAR_ONE} -> 64x32", FLOATS, dim="0 : si32"),
    *cases("cumprod", "16x32:1..4 -> 16x32", INTEGERS, dim="0 : si32"),
    *cases("sort", "32x64:distinct -> 32x64 32x64:u16", BF16, dim="-1 : si8", descending="true"),
    *cases("sort", "32x64:distinct -> 32x64 32x64:u32", F32, dim="-1 : si8", descending="true"),
    *cases("topk", "32x64:distinct -> 32x4 32x4:u16", FLOATS, k="4 : i32", dim="-1 : si32", largest="true"),
)

MATMULS = (
    *cases("matmul", "32x64 64x32 -> 32x32", FLOATS),
    *cases("matmul", _LONG_MATMUL, FLOATS, "long"),
    *cases("matmul", _LONG_MATMUL, BF16, "long lofi", compute_config=compute_config("lofi")),
    *cases("matmul", _LONG_MATMUL, BF16, "long hifi3", compute_config=compute_config("hifi3", packer=True)),
    *cases("matmul", _LONG_MATMUL, FLOATS, "long hifi4 fp32", compute_config=_PRECISE),
    *cases("matmul", "32x64 64x32 -> 32x32:f32", BF16, "into f32", compute_config=_PRECISE),
    *cases("matmul", "32x2:whole=0..128 2x32:whole=0..256 -> 32x32", F32, "indices", compute_config=_PRECISE),
    *cases("linear", "32x64 64x32 32 -> 32x32", FLOATS),
    *cases("linear", "32x64 64x32 32 -> 32x32", FLOATS, "hifi4 fp32", compute_config=_PRECISE),
    *cases(
        "sparse_matmul",
        "1x2x32x64 1x4x64x128 1x2x1x4:bf16:rm:1..2 -> 1x2x1x4x32x128",
        FLOATS,
        is_input_a_sparse="false",
        is_input_b_sparse="true",
        nnz="8 : i64",
        program_config=_ONE_ROW_OF_CORES,
    ),
    *cases(
        "topk_router_gpt",
        "32x128 128x128:-0.002..0.002 32x128:distinct -> 32x4:u16:rm:l1 32x4:rm:l1",
        BF16,
        k="4 : i32",
        num_experts="128 : i32",
    ),
)

_SOFTMAX = {"dimension": "-1 : si32", "numericStable": "true"}
NORMS = (
    *cases("softmax", "32x128 -> 32x128", FLOATS, **_SOFTMAX),
    *cases("softmax", "32x128 -> 32x128", FLOATS, "hifi4 fp32", **_SOFTMAX, compute_config=_PRECISE),
    *cases("softmax", "64x32 -> 64x32", FLOATS, "columns", dimension="0 : si32", numericStable="true"),
    *cases("layer_norm", "32x128 128 128 -> 32x128", FLOATS, epsilon=_EPSILON),
    *cases("rms_norm", "32x128 128 - -> 32x128", FLOATS, epsilon=_EPSILON),
    *cases("rms_norm", "32x128 128 - -> 32x128", FLOATS, "hifi4 fp32", epsilon=_EPSILON, compute_config=_PRECISE),
    *cases("dit_rms_norm_unary_fused", "32x128 128 - 32x128 -> 32x128", FLOATS, epsilon=_EPSILON, activation='"silu"'),
    *cases("batch_norm_inference", f"2x4x32x32 {_CHANNELS} -> 2x4x32x32", FLOATS, epsilon=_EPSILON),
    *cases(
        "batch_norm_training", f"2x4x32x32 {_CHANNELS} -> 2x4x32x32", FLOATS, epsilon=_EPSILON, momentum="0.2 : f32"
    ),
    *cases("group_norm", "1x1x256x256 - - - -> 1x1x256x256", FLOATS, num_groups="8 : i64", epsilon=_EPSILON),
    *cases("rms_norm_pre_all_gather", "1x1x32x128 -> 1x1x32x32", BF16, use_2d_core_grid="false"),
    *cases("layer_norm_pre_all_gather", "1x1x32x128 - - -> 1x1x32x64", BF16),
    *cases("layer_norm_post_all_gather", _AFTER_GATHERING, BF16, epsilon=_EPSILON),
    # For float32 these insist on such an accumulator.
    *cases("rms_norm_pre_all_gather", "1x1x32x128 -> 1x1x32x32", F32, compute_config=_PRECISE),
    *cases("layer_norm_pre_all_gather", "1x1x32x128 - - -> 1x1x32x64", F32, compute_config=_PRECISE),
    *cases("layer_norm_post_all_gather", _AFTER_GATHERING, F32, epsilon=_EPSILON, compute_config=_PRECISE),
)

CASES = (*REDUCTIONS, *MATMULS, *NORMS)
