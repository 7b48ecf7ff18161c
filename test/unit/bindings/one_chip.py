"""Ops that TT-NN must accept on one Wormhole chip, with exactly the declared results."""

from bindings.graphs import COMPUTE, Case, cores

_UNARY = """abs acos asin asinh atan cbrt ceil cos erf erfc exp expm1 floor gelu hardsigmoid isfinite log log1p
    logical_not mish neg reciprocal relu relu6 rsqrt sigmoid sign silu sin sqrt tan tanh"""
_BINARY = """add atan2 divide eq ge gt le logical_and logical_or logical_xor lt maximum minimum multiply ne pow_tensor
    remainder subtract"""
_BITWISE = "bitwise_and bitwise_or bitwise_xor logical_left_shift logical_right_shift"
_FUSED = "activations = [#ttnn.unary_with_param<op_type = {}>], input_tensor_a_activations = []"

ELEMENTWISE = (
    *(Case(op, "32x64 -> 32x64:l1") for op in _UNARY.split()),
    *(Case(op, "32x64 32x64 -> 32x64:l1") for op in _BINARY.split()),
    *(Case(op, "32x64:si32 32x64:si32 -> 32x64:si32") for op in _BITWISE.split()),
    *(
        Case("add", "32x64 1x64 -> 32x64", _FUSED.format(unary))
        for unary in ("relu", "is_nan", "Lez", "leaky_relu, params = [0.1 : f32]", "soft_plus, params = [1.0, 20.0]")
    ),
    Case("maximum", "32x64 32x64 -> 32x64", _FUSED.format("relu")),
    Case("add", "64x64:block=2x2 64x64:block=2x2 -> 64x64:block=2x2"),
    Case("bitwise_not", "32x64:si32 -> 32x64:si32"),
    Case("where", "32x64 32x64 32x64 -> 32x64"),
    Case("leaky_relu", "32x64 -> 32x64", "parameter = 0.1 : f32"),
    Case("pow_scalar", "32x64 -> 32x64", "rhs = 2 : i32"),
    Case("pow_scalar", "32x64 -> 32x64", "rhs = 0.5 : f32"),
    Case("clamp_scalar", "32x64 -> 32x64", "min = 0xFF800000 : f32, max = 6.0 : f32"),
    Case("clamp_scalar", "32x64:si32 -> 32x64:si32", "min = -1 : i32, max = 6 : i32"),
    Case("clamp_tensor", "32x64 32x64 32x64 -> 32x64"),
    Case("gelu_bw", "32x64 32x64 -> 32x64"),
    Case("gelu_bw", "32x64 32x64 -> 32x64", 'approximate = "tanh"'),
    Case("dropout", "32x64 -> 32x64", "prob = 0.2 : f32, scale = 1.25 : f32, seed = 7, use_per_device_seed = false"),
    Case("quantize", "32x64:f32 1:f32 1:si32 -> 32x64:si32", "output_dtype = #ttcore.supportedDataTypes<si32>"),
    Case("quantize", "32x64:f32 64:f32 64:si32 -> 32x64:si32", "axis = 1 : i32"),
    Case("dequantize", "32x64:si32 1:f32 1:si32 -> 32x64:f32", "output_dtype = #ttcore.supportedDataTypes<f32>"),
    Case("requantize", "32x64:si32 1:f32 1:si32 1:f32 1:si32 -> 32x64:si32"),
)

_SHAPE = "shape = #ttnn.shape<32x64>"
STORAGE = (
    Case("get_device", "-> device", "mesh_shape = #ttnn<mesh_shape 1x1>, mesh_offset = #ttnn<mesh_offset 0x0>"),
    *(Case(op, "device -> 32x64:l1", _SHAPE) for op in ("empty", "ones", "zeros")),
    Case("zeros", "-> 32x64:rm:host", _SHAPE),
    Case("full", "device -> 32x64:si32", f"{_SHAPE}, fill_value = 3 : i32"),
    Case("arange", "device -> 16:f32:rm", "start = 0, end = 32, step = 2"),
    Case("rand", "device -> 32x64:f32", "size = #ttnn.shape<32x64>, low = -1.0 : f32, high = 1.0 : f32, seed = 3"),
    Case("constant", "device -> 2:f32", "value = dense<[1.0, 2.0]> : tensor<2xf32>"),
    Case("to_layout", "32x64:rm -> 32x64:f32"),
    Case("to_memory_config", "32x64 -> 32x64:width=2x1"),
    Case("to_device", "32x64:host device -> 32x64"),
    Case("from_device", "32x64 -> 32x64:host"),
    Case("typecast", "32x64 -> 32x64:bfp_bf8"),
    Case("bitcast_convert", "32x64:f32 -> 32x64:u32"),
    Case("assign", "32x64 -> 32x64:f32:l1"),
    Case("copy", "32x64 32x64 ->"),
    Case("write_tensor", "32x64:host 32x64 ->", "blocking = false, cq_id = 0 : ui32"),
    Case("create_global_semaphore", "device -> semaphore", f"core_range_set = {cores(1, 1)}, initial_value = 2"),
    Case("reset_global_semaphore", "semaphore ->", "value = 0 : ui32"),
    Case("dump_tensor", "32x64 ->", 'file_path = "/nonexistent/a.tensorbin"'),
    Case("load_tensor", "device -> 32x64", 'file_path = "/nonexistent/a.tensorbin"'),
    Case("debug.annotate", "32x64 -> 32x64", 'annotation = "here"'),
    *(Case(f"debug.region_{end}", "32x64 -> 32x64", 'region_id = "a"') for end in ("start", "end")),
    Case("debug.breakpoint", "32x64 ->"),
    Case("debug.print", "32x64 ->", 'message = "here"'),
    Case("debug.memory_snapshot", "32x64 ->", 'file_path = "/nonexistent/a.txt"'),
)

_SCATTER = "dim = 0 : si32, scatter_reduce_type = #ttcore.reduce_type<{}>"
MOVEMENT = (
    Case("reshape", "32x64 -> 64x32", "shape = [64 : i32, 32 : i32]"),
    Case("permute", "2x32x64 -> 64x2x32", "permutation = array<i64: 2, 0, 1>, pad_value = 0.0 : f32"),
    Case("transpose", "32x64 -> 64x32", "dim0 = 0 : si32, dim1 = 1 : si32"),
    Case("concat", "32x64 32x32 32x32 -> 32x128", "dim = 1 : si32"),
    Case("slice_static", "32x64 -> 8x32", "begins = [0, 0], ends = [8, 64], step = [1, 2]"),
    Case("slice_dynamic", "32x64:rm 2:u32 2:u32 -> 8x16:rm"),
    Case("slice_dynamic", "32x64:f32 2:u32 2:u32 -> 8x16:f32", "step = [1, 4]"),
    Case("pad", "32x64:rm -> 35x68:rm", "padding = array<i32: 1, 2, 0, 4>, value = 0.0 : f32, use_multicore = true"),
    Case("repeat", "32x64 -> 64x64", "repeat_dims = #ttnn.shape<2x1>"),
    Case("repeat_interleave", "32x64 -> 96x64", "repeats = 3 : ui32, dim = 0 : si32"),
    Case("gather", "32x64 32x8:u32 -> 32x8", "dim = 1 : si32"),
    *(
        Case("scatter", "32x64:rm 8x64:si32:rm 8x64:rm -> 32x64:rm", _SCATTER.format(kind))
        for kind in ("invalid", "sum", "prod")
    ),
    Case("embedding", "2x32:u32:rm 100x64:rm -> 2x32x64"),
    Case("embedding_bw", "1x32:u32:rm 128x64:rm 1x1x32x64 -> 1x1x128x64"),
)

_SAMPLED = "1x1x32x64 1x1x32x64:si32:rm 32:u32:rm 32:rm 32:rm -> 1x1x1x32:u32:rm"
REDUCTIONS = (
    *(
        Case(op, "32x64 -> 32x1", f"dim_arg = [1 : i32], keep_dim = true, {COMPUTE}")
        for op in ("max", "mean", "min", "sum")
    ),
    Case("sum", "32x64 -> :bf16", "keep_dim = false"),
    Case("prod", "2x32x64 -> 32x64", "dim_arg = 0 : si64, keep_dim = false"),
    Case("argmax", "32x64:rm -> 32:u32:rm", "dim = 1 : si32, keep_dim = false"),
    *(Case(op, "32x64 -> 32x64", "dim = 0 : si32") for op in ("cumprod", "cumsum")),
    Case("sort", "32x64 -> 32x64 32x64:u16", "dim = -1 : si8, descending = true, stable = false"),
    Case("topk", "32x64 -> 32x4 32x4:u16", "k = 4 : i32, dim = -1 : si32, largest = true"),
    Case("sampling", _SAMPLED, "seed = 1 : ui32"),
)

_GRID = "compute_with_storage_grid_size = #ttnn.core_coord<2, 2>"
_BLOCKS = "in0_block_w = 1, out_subblock_h = 1, out_subblock_w = 1"
_MULTICAST = f"{_GRID}, {_BLOCKS}, out_block_h = 1, out_block_w = 1, per_core_m = 1, per_core_n = 1"
_CONFIG_1D = f"""#ttnn.matmul_multi_core_reuse_multi_cast_1d_program_config<{_MULTICAST}, fuse_batch = false,
    mcast_in0 = true, gather_in0 = false, hop_cores = #ttnn.core_range_set<>, num_global_cb_receivers = 0,
    untilize_out = false>"""
_CONFIG_2D = f"""#ttnn.matmul_multi_core_reuse_multi_cast_program_config<{_MULTICAST}, transpose_mcast = false,
    fused_activation = #ttnn.unary_with_param<op_type = relu>, fuse_batch = true>"""
_REUSE = f"#ttnn.matmul_multi_core_reuse_program_config<{_GRID}, {_BLOCKS}, per_core_m = 1, per_core_n = 1>"
MATMULS = (
    Case("matmul", "32x64 96x64 -> 32x96:f32", f"transpose_a = false, transpose_b = true, {COMPUTE}"),
    Case("matmul", "32x64 64x128 -> 32x128", f"matmul_program_config = {_CONFIG_1D}"),
    Case("matmul", "64x64 64x64 -> 64x64", f'matmul_program_config = {_CONFIG_2D}, activation = "relu"'),
    Case("matmul", "4x32x64 4x64x32 -> 4x32x32", f"matmul_program_config = {_REUSE}"),
    Case("linear", "32x64 64x96 96 -> 32x96", 'activation = "silu"'),
    Case(
        "sparse_matmul",
        "1x2x32x64 1x4x64x128 1x2x1x4:rm -> 1x2x1x4x32x128",
        f"is_input_a_sparse = false, is_input_b_sparse = true, nnz = 2, program_config = {_CONFIG_1D}",
    ),
    Case("topk_router_gpt", "32x128 128x128 32x128 -> 32x8:u16:rm:l1 32x8:rm:l1", "k = 8, num_experts = 128"),
)

_EPSILON = "epsilon = 1.0e-05 : f32"
_CHANNELS = "1x4x1x1 " * 4
NORMS = (
    Case("softmax", "32x64 -> 32x64", f"dimension = -1 : si32, numericStable = true, {COMPUTE}"),
    Case("layer_norm", "32x64 64 64 -> 32x64", _EPSILON),
    Case("rms_norm", "32x64 64 - -> 32x64", f"{_EPSILON}, {COMPUTE}"),
    Case("dit_rms_norm_unary_fused", "32x64 64 - 32x64 -> 32x64", f'{_EPSILON}, activation = "silu"'),
    Case("batch_norm_inference", f"2x4x32x32 {_CHANNELS} -> 2x4x32x32", _EPSILON),
    Case("batch_norm_training", f"2x4x32x32 {_CHANNELS} -> 2x4x32x32", f"{_EPSILON}, momentum = 0.2 : f32"),
    Case("group_norm", "1x1x256x256 - - - -> 1x1x256x256", f"num_groups = 8, {_EPSILON}"),
    Case("rms_norm_pre_all_gather", "1x1x32x64 -> 1x1x32x32", "use_2d_core_grid = false"),
    Case("layer_norm_pre_all_gather", "1x1x32x64 - - -> 1x1x32x64"),
    Case("layer_norm_post_all_gather", "1x1x32x64 1x1x32x64 - - -> 1x1x32x64", _EPSILON),
)

_IMAGE = "batch_size = 1, input_height = 8, input_width = 8"
_CONV = f"""{_IMAGE}, in_channels = 32, out_channels = 64, groups = 1, kernel_size = array<i32: 3, 3>,
    stride = array<i32: 1, 1>, dilation = array<i32: 1, 1>"""
CONV = f"{_CONV}, padding = array<i32: 1, 1>"
PREPARED = f"""{CONV}, input_memory_config = #ttnn.memory_config<#ttnn.buffer_type<dram>, <interleaved>>,
    input_tensor_layout = #ttnn.layout<tile>"""
_PREPARED = f"""{PREPARED}, input_dtype = #ttcore.supportedDataTypes<bf16>,
    conv2d_config = #ttnn.conv2d_config<weights_dtype = bf16>"""
_CONV_CONFIG = """conv2d_config = #ttnn.conv2d_config<weights_dtype = bfp_bf8, activation = <op_type = relu>,
    shard_layout = height_sharded, act_block_h_override = 32, config_tensors_in_dram = true>"""
_CONV1D = """batch_size = 1, input_length = 32, in_channels = 32, out_channels = 64, groups = 1, kernel_size = 3,
    stride = 1, padding = array<i32: 1, 1>, dilation = 1"""
_CONV3D = f"""{_IMAGE}, input_depth = 4, in_channels = 32, out_channels = 32, groups = 1, padding_mode = "zeros",
    kernel_size = array<i32: 3, 3, 3>, stride = array<i32: 1, 1, 1>, padding = array<i32: 0, 0, 0>"""
_CONV3D_CONFIG = """conv3d_config = #ttnn.conv3d_config<t_out_block = 1, c_out_block = 32, c_in_block = 32,
    compute_with_storage_grid_size = #ttcore.grid<8x8>>"""
POOL = f"""{_IMAGE}, channels = 32, kernel_size = array<i32: 2, 2>, stride = array<i32: 2, 2>,
    dilation = array<i32: 1, 1>, ceil_mode = false"""
_POOL = f"{POOL}, padding = array<i32: 0, 0>"
WINDOWS = (
    Case("conv1d", "1x32x32:rm 64x32x3:rm:host device -> 1x1x32x64", _CONV1D),
    Case("conv2d", "1x1x64x32 64x32x3x3:rm:host 1x1x1x64:rm:host device -> 1x1x64x64", f"{CONV}, {_CONV_CONFIG}"),
    Case(
        "conv2d",
        "1x1x64x32 64x32x3x3:rm:host device -> 1x1x48x64",
        f"{_CONV}, padding = array<i32: 1, 1, 0, 0>, conv2d_slice_config = #ttnn.conv2d_slice_config<dram_height, 2>",
    ),
    Case("conv_transpose2d", "1x1x64x32 32x64x3x3:rm:host device -> 1x1x64x64", CONV),
    # Top and left, which in TT-NN's order would be top and bottom, and give 8 by 10.
    Case(
        "conv_transpose2d",
        "1x1x64x32 32x64x3x3:rm:host device -> 1x1x81x64",
        f"{_CONV}, padding = array<i32: 1, 1, 0, 0>, output_padding = array<i32: 0, 0>",
    ),
    Case("conv3d", "1x4x8x8x32:rm 864x32 1x32 device -> 1x2x6x6x32:rm", f"{_CONV3D}, {_CONV3D_CONFIG}"),
    Case("conv3d", "1x4x8x8x32:rm 864x32 device -> 1x2x6x6x32:rm", _CONV3D),
    Case(
        "prepare_conv3d_weights",
        "32x32x3x3x3:rm:host device -> 864x32:rm",
        "groups = 1, c_in_block = 32, alignment = 32",
    ),
    *(
        Case(op, f"{weights}:rm:host device -> 1x1x288x64", f'{_PREPARED}, has_bias = true, weights_format = "{order}"')
        for op, weights, order in (
            ("prepare_conv2d_weights", "64x32x3x3", "OIHW"),
            ("prepare_conv_transpose2d_weights", "32x64x3x3", "IOHW"),
        )
    ),
    *(
        Case(op, "1x1x1x64:rm:host device -> 1x1x1x64", _PREPARED)
        for op in ("prepare_conv2d_bias", "prepare_conv_transpose2d_bias")
    ),
    Case("max_pool2d", "1x1x64x32:rm -> 1x1x16x32:rm", f"{_POOL}, config_tensors_in_dram = true"),
    Case("max_pool2d", "1x1x64x32:rm -> 1x1x20x32:rm", f"{POOL}, padding = array<i32: 1, 0, 1, 0>"),
    Case("max_pool2d_with_indices", "1x1x64x32:rm -> 1x1x16x32:rm 1x1x16x32:u16:rm", _POOL),
    Case("avg_pool2d", "1x1x64x32:rm -> 1x1x16x32:rm", f"{_POOL}, count_include_pad = false, divisor_override = 0"),
    Case("global_avg_pool2d", "2x4x4x32:rm -> 2x1x1x32"),
    Case("upsample", "1x4x4x32:rm -> 1x8x8x32:rm", 'scale_factor = 2 : si32, mode = "nearest"'),
    Case("upsample", "1x4x4x32:rm -> 1x8x12x32:rm", "scale_factor = array<i32: 2, 3>"),
)

_SDPA = "program_config = #ttnn.sdpa_program_config<{}, q_chunk_size = 32, k_chunk_size = 32>".format(
    "compute_with_storage_grid_size = <8, 8>"
)
_PAGES = "16x1x32x64 16x1x32x64 2x8:si32:rm"
PAGED_DECODE = f"1x2x4x64 {_PAGES} - 2:si32:rm - -> 1x2x4x64"
TRANSFORMERS = (
    Case("scaled_dot_product_attention", "1x2x64x32 1x2x64x32 1x2x64x32 - - -> 1x2x64x32", "scale = 0.5 : f32"),
    Case("scaled_dot_product_attention", "1x2x64x32 1x2x64x32 1x2x64x32 1x1x64x64 - -> 1x2x64x32", "is_causal = false"),
    Case("scaled_dot_product_attention_decode", "1x2x4x64 2x1x128x64 2x1x128x64 - 2:si32:rm - -> 1x2x4x64", _SDPA),
    Case("paged_scaled_dot_product_attention_decode", PAGED_DECODE, "is_causal = true, sliding_window_size = 64"),
    Case("chunked_scaled_dot_product_attention", f"2x4x32x64 {_PAGES} 1:si32:rm -> 2x4x32x64", _SDPA),
    Case("flash_mla_prefill", "1x4x64x96 1x1x64x96 - - -> 1x4x64x64", "head_dim_v = 64"),
    Case("flash_mla_prefill", "1x4x64x96 1x1x64x96 1x1x64x64 - -> 1x4x64x64", "head_dim_v = 64"),
    Case(
        "paged_flash_multi_latent_attention_decode",
        "1x2x32x96 8x1x32x96 - 2x8:si32:rm - 2:si32:rm - -> 1x2x32x64",
        "head_dim_v = 64, is_causal = true",
    ),
    Case("concatenate_heads", "1x2x32x64 -> 1x32x128"),
    Case("nlp_concat_heads", "1x2x32x64 -> 1x1x32x128"),
    Case("nlp_concat_heads_decode", "1x2x32x64:height=2x1 -> 1x1x32x256:width=4x1", "num_heads = 4"),
    Case(
        "split_query_key_value_and_split_heads",
        "1x32x384 -> 1x2x32x64 1x2x64x32 1x2x32x64",
        "num_heads = 2, transpose_key = true",
    ),
    Case(
        "nlp_create_qkv_heads_decode",
        "1x1x2x512:l1 -> 1x2x4x64:height=2x1 1x2x2x64:height=2x1 1x2x2x64:height=2x1",
        "num_heads = 4, num_kv_heads = 2, overlap_qk_coregrid = true",
    ),
    Case("rotary_embedding", "1x2x32x64 1x1x32x64 1x1x32x64 -> 1x2x32x64", COMPUTE),
    Case("rotary_embedding_llama", "1x2x32x64 1x1x32x64 1x1x32x64 1x1x32x32 -> 1x2x32x64", "is_decode_mode = false"),
    Case("fill_cache", "2x2x64x32 1x2x32x32 ->", "batch_offset = 1"),
    Case("update_cache", "2x2x64x32 1x2x2x32 1:u32:rm ->", "batch_offset = 0"),
    Case("paged_update_cache", "8x1x32x64 1x2x1x64:height=2x1 2:si32:rm 2x8:si32:rm ->", "share_cache = false"),
    Case("paged_fill_cache", "8x1x32x64 1x1x64x64 2x8:si32:rm 1:si32:rm ->"),
)

_ONE_CORE = f"core_ranges = {cores(0, 0)}"
_ARGUMENTS = """ct_args = [#ttnn.kernel_arg_cb_buffer_index<0>, #ttnn.kernel_arg_tensor_accessor_args<0>,
    #ttnn.kernel_arg_semaphore_at<0>], common_rt_args = [#ttnn.kernel_arg_address_of_tensor<1>,
    #ttnn.kernel_arg_global_semaphore<2>, #ttnn.kernel_arg_scalar<3>],
    rt_args = [#ttnn.core_runtime_args<core_coord = <0, 0>, args = [#ttnn.kernel_named_arg<name = "n", value = 4>]>]"""


def generic(buffer_size: int) -> Case:
    buffer = "#ttnn.kernel_cb<total_size = {}, {}, formats = [<buffer_index = {}, dtype = bf16, page_size = 2048>]{}>"
    backing = ", buffer = #ttnn.kernel_cb_global_buffer_address_of_tensor<1>"
    program = f"""#ttnn.program<kernels = [
        #ttnn.source_read_kernel<source = "void kernel_main() {{}}", {_ONE_CORE}, {_ARGUMENTS}>,
        #ttnn.data_movement_kernel<symbol_ref = @write, {_ONE_CORE}, processor = riscv0, noc_index = noc1,
            noc_mode = dedicated_noc, ct_args = [], common_rt_args = [], rt_args = []>,
        #ttnn.compute_kernel<symbol_ref = @compute, {_ONE_CORE}, math_fidelity = hifi4, fp32_dest_acc_en = false,
            dst_full_sync_en = false, unpack_to_dest_modes = [default], bfp8_pack_precise = false,
            math_approx_mode = false, ct_args = [], common_rt_args = [], rt_args = []>],
        cbs = [{buffer.format(buffer_size, _ONE_CORE, 0, "")}, {buffer.format(2048, _ONE_CORE, 1, backing)}],
        semaphores = [<id = 0, core_type = worker, {_ONE_CORE}, initial_value = 0>]>"""
    attributes = f"program = {program}, operandSegmentSizes = array<i32: 2, 2>"
    return Case("generic", "32x32 32x32:block=1x1 semaphore 1:u32:rm:host ->", attributes)


CASES = (*ELEMENTWISE, *STORAGE, *MOVEMENT, *REDUCTIONS, *MATMULS, *NORMS, *WINDOWS, *TRANSFORMERS, generic(4096))
