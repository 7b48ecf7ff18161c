"""The cases of attention and of rotary embeddings."""

from .case import BF16, FLOATS, cases, compute_config

_PREFILL = "1x2x64x32 1x2x64x32 1x2x64x32"
_PAGED = "8x1x32x64 8x1x32x64 2x4:si32:rm:counting"
_POSITIONS = "2:si32:rm:64..128"
_ANGLES = "1x1x32x64:-1..1 1x1x32x64:-1..1"
_ROTATED = f"1x2x32x64 {_ANGLES} 1x1x32x32:whole=-1..2 -> 1x2x32x64"
_CHUNKS = "#ttnn.sdpa_program_config<compute_with_storage_grid_size = <8, 8>, q_chunk_size = 32, k_chunk_size = 32>"

CASES = (
    *cases("scaled_dot_product_attention", f"{_PREFILL} - - -> 1x2x64x32", FLOATS, is_causal="true"),
    *cases("scaled_dot_product_attention", f"{_PREFILL} 1x1x64x64 - -> 1x2x64x32", BF16, "masked", is_causal="false"),
    *cases(
        "scaled_dot_product_attention_decode",
        f"1x2x4x64 2x1x128x64 2x1x128x64 - {_POSITIONS} - -> 1x2x4x64",
        FLOATS,
        program_config=_CHUNKS,
    ),
    *cases("paged_scaled_dot_product_attention_decode", f"1x2x4x64 {_PAGED} - {_POSITIONS} - -> 1x2x4x64", FLOATS),
    *cases(
        "chunked_scaled_dot_product_attention",
        "2x4x32x64 16x1x32x64 16x1x32x64 2x8:si32:rm:counting 1:si32:rm:64..65 -> 2x4x32x64",
        FLOATS,
        program_config=_CHUNKS,
    ),
    *cases("flash_mla_prefill", "1x4x64x96 1x1x64x96 - - -> 1x4x64x64", FLOATS, head_dim_v="64 : ui32"),
    *cases(
        "paged_flash_multi_latent_attention_decode",
        f"1x2x32x96 8x1x32x96 - 2x4:si32:rm:counting - {_POSITIONS} - -> 1x2x32x64",
        FLOATS,
        head_dim_v="64 : ui32",
        is_causal="true",
    ),
    *cases("indexer_score_dsa", "1x8x32x128 1x1x64x128 1x1x32x8 -> 1x1x32x64:rm", FLOATS, chunk_start_idx="32 : ui32"),
    *cases("rotary_embedding", f"1x2x32x64 {_ANGLES} -> 1x2x32x64", FLOATS),
    *cases(
        "rotary_embedding", f"1x2x32x64 {_ANGLES} -> 1x2x32x64", BF16, "lofi", compute_config=compute_config("lofi")
    ),
    *cases("rotary_embedding_llama", _ROTATED, FLOATS, is_decode_mode="false"),
)
