"""The cases of ops that make, store or move elements."""

from .case import ALL, BF16, F32, FLOATS, INTEGERS, cases

_SHAPE = "#ttnn.shape<32x64>"
_SCATTERED = "32x64:rm 8x64:si32:rm:0..32 8x64:rm -> 32x64:rm"
_PAGES = "2x4:si32:rm:counting"

CREATION = (
    *cases("ones zeros", "device -> 32x64", ALL, shape=_SHAPE),
    *cases("full", "device -> 32x64", FLOATS, shape=_SHAPE, fill_value="0.7 : f32"),
    *cases("full", "device -> 32x64", INTEGERS, shape=_SHAPE, fill_value="20000001 : i32"),
    *cases("constant", "device -> 2", F32, value="dense<[0.1, 3.7]> : tensor<2xf32>"),
    *cases("constant", "device -> 2", BF16, value="dense<[0.1, 3.7]> : tensor<2xbf16>"),
    *cases("constant", "device -> 2", INTEGERS, value="dense<[20000001, -3]> : tensor<2xsi32>"),
    *cases("arange", "device -> 512:rm", ALL, start="1 : i64", end="1537 : i64", step="3 : i64"),
)

STORAGE = (
    *cases("to_layout", "32x64:rm -> 32x64", ALL, "tilize"),
    *cases("to_layout", "32x64 -> 32x64:rm", ALL, "untilize"),
    *cases("to_memory_config", "32x64 -> 32x64:columns=2", ALL),
    *cases("to_device", "32x64:host device -> 32x64", ALL),
    *cases("from_device", "32x64 -> 32x64:host", ALL),
    *cases("assign", "32x64 -> 32x64:l1", ALL),
    *cases("copy", "32x64 32x64 ->", ALL),
    *cases("write_tensor", "32x64:host 32x64 ->", ALL, blocking="true", cq_id="0 : ui32"),
    *cases("typecast", "32x64:f32 -> 32x64", BF16, "from f32"),
    *cases("typecast", "32x64 -> 32x64:f32", BF16, "to f32"),
    *cases("typecast", "32x64 -> 32x64:bfp_bf8", FLOATS, "to bfp8"),
    *cases("typecast", "32x64:-1000..1000 -> 32x64:si32", FLOATS, "to si32"),
    *cases("typecast", "32x64:si32 -> 32x64", FLOATS, "from si32"),
    *cases("bitcast_convert", "32x64 -> 32x64:u16", BF16),
    *cases("bitcast_convert", "32x64 -> 32x64:u32", F32 + INTEGERS),
)

MOVEMENT = (
    *cases("reshape", "32x64 -> 64x32", ALL, shape="[64 : i32, 32 : i32]"),
    *cases("permute", "2x32x64 -> 64x2x32", ALL, permutation="array<i64: 2, 0, 1>"),
    *cases("transpose", "32x64 -> 64x32", ALL, dim0="0 : si32", dim1="1 : si32"),
    *cases("concat", "32x64 32x32 -> 32x96", ALL, dim="1 : si32"),
    *cases("slice_static", "64x64 -> 32x32", ALL, begins="[32, 0]", ends="[64, 32]", step="[1, 1]"),
    *cases("slice_dynamic", "32x64:rm 2:u32:4..5 2:u32:20..21 -> 16x16:rm", ALL),
    *cases("pad", "32x64:rm -> 35x68:rm", ALL, padding="array<i32: 1, 2, 0, 4>", value="2.0 : f32"),
    *cases("repeat", "32x64 -> 64x64", ALL, repeat_dims="#ttnn.shape<2x1>"),
    *cases("repeat_interleave", "2x32x64 -> 6x32x64", ALL, repeats="3 : ui32", dim="0 : si32"),
    *cases("gather", "32x64 32x32:u32:0..64 -> 32x32", ALL, dim="1 : si32"),
    *cases("scatter", _SCATTERED, ALL, dim="0 : si32", scatter_reduce_type="#ttcore.reduce_type<sum>"),
    *cases("embedding", "2x32:u32:rm:0..100 100x64:rm -> 2x32x64", ALL),
    *cases("embedding_bw", "1x64:u32:rm:0..16 128x64:rm 1x1x64x64 -> 1x1x128x64", FLOATS),
)

HEADS = (
    *cases("concatenate_heads", "1x2x32x64 -> 1x32x128", FLOATS),
    *cases("nlp_concat_heads", "1x2x32x64 -> 1x1x32x128", FLOATS),
    *cases("nlp_concat_heads_decode", "1x32x32x64:cores=32 -> 1x1x32x256:columns=4", FLOATS, num_heads="4 : ui32"),
    *cases(
        "split_query_key_value_and_split_heads",
        "1x32x384 -> 1x2x32x64 1x2x64x32 1x2x32x64",
        FLOATS,
        num_heads="2 : ui32",
        transpose_key="true",
    ),
    *cases(
        "nlp_create_qkv_heads_decode",
        "1x1x2x512:l1 -> 1x2x4x64:cores=2 1x2x2x64:cores=2 1x2x2x64:cores=2",
        FLOATS,
        num_heads="4 : ui32",
        num_kv_heads="2 : ui32",
        overlap_qk_coregrid="true",
    ),
)

CACHES = (
    *cases("fill_cache", "2x2x64x32 1x2x32x32 ->", FLOATS, batch_offset="1 : i32"),
    *cases("update_cache", "2x2x64x32 1x2x2x32 1:u32:rm:5..6 ->", FLOATS, batch_offset="0 : i32"),
    *cases("paged_update_cache", f"8x1x32x64 1x2x1x64:cores=2 2:si32:rm:0..128 {_PAGES} ->", FLOATS),
    *cases("paged_fill_cache", f"8x1x32x64 1x1x64x64 {_PAGES} 1:si32:rm:1..2 ->", FLOATS),
)

CASES = (*CREATION, *STORAGE, *MOVEMENT, *HEADS, *CACHES)
