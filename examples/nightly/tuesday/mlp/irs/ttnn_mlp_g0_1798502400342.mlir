#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<8x8x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<256x256xbf16, #ttnn_layout> loc("x"), %arg1: tensor<256x256xbf16, #ttnn_layout> loc("up"), %arg2: tensor<256x256xbf16, #ttnn_layout> loc("down")) -> tensor<256x256xbf16, #ttnn_layout> {
    %0 = "ttnn.matmul"(%arg0, %arg1) <{transpose_a = false, transpose_b = false}> : (tensor<256x256xbf16, #ttnn_layout>, tensor<256x256xbf16, #ttnn_layout>) -> tensor<256x256xbf16, #ttnn_layout> loc("dot.5"("mlp.py":40:9))
    %1 = "ttnn.tanh"(%0) : (tensor<256x256xbf16, #ttnn_layout>) -> tensor<256x256xbf16, #ttnn_layout> loc("tanh.6"("mlp.py":41:9))
    %2 = "ttnn.matmul"(%1, %arg2) <{matmul_program_config = #ttnn.matmul_multi_core_reuse_multi_cast_program_config<compute_with_storage_grid_size = #ttnn.core_coord<8, 8>, in0_block_w = 2, out_subblock_h = 1, out_subblock_w = 1, out_block_h = 1, out_block_w = 1, per_core_m = 1, per_core_n = 1, transpose_mcast = false, fuse_batch = true>, transpose_a = false, transpose_b = false}> : (tensor<256x256xbf16, #ttnn_layout>, tensor<256x256xbf16, #ttnn_layout>) -> tensor<256x256xbf16, #ttnn_layout> loc("dot.7"("mlp.py":42:9))
    return %2 : tensor<256x256xbf16, #ttnn_layout>
  }
}
