// Each op is valid alone, but two tensors wait in L1 where the matmul needs its buffers.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<128x128x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<64x16x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<16x64x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#l1 = #ttnn.buffer_type<l1>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <8x8>, memref<1x256x!ttcore.tile<32x32, bf16>, #l1>, <interleaved>>
#ttnn_layout4 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<64x64x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<4096x4096xbf16, #ttnn_layout> loc("x"), %arg1: tensor<4096x4096xbf16, #ttnn_layout> loc("attn_out"), %arg2: tensor<2048x512xbf16, #ttnn_layout1> loc("tokens"), %arg3: tensor<512x2048xbf16, #ttnn_layout2> loc("up_proj.weight"), %arg4: tensor<2048x512xbf16, #ttnn_layout1> loc("down_proj.weight")) -> (tensor<2048x512xbf16, #ttnn_layout1>, tensor<4096x4096xbf16, #ttnn_layout>) {
    %0 = "ttnn.sigmoid"(%arg1) : (tensor<4096x4096xbf16, #ttnn_layout>) -> tensor<4096x4096xbf16, #ttnn_layout3> loc("gate"("model.py":40:9))
    %1 = "ttnn.add"(%arg0, %arg1) : (tensor<4096x4096xbf16, #ttnn_layout>, tensor<4096x4096xbf16, #ttnn_layout>) -> tensor<4096x4096xbf16, #ttnn_layout3> loc("residual"("model.py":41:9))
    %2 = "ttnn.matmul"(%arg2, %arg3) <{matmul_program_config = #ttnn.matmul_multi_core_reuse_multi_cast_program_config<compute_with_storage_grid_size = #ttnn.core_coord<8, 8>, in0_block_w = 8, out_subblock_h = 1, out_subblock_w = 1, out_block_h = 8, out_block_w = 8, per_core_m = 8, per_core_n = 8, transpose_mcast = false, fuse_batch = true>, transpose_a = false, transpose_b = false}> : (tensor<2048x512xbf16, #ttnn_layout1>, tensor<512x2048xbf16, #ttnn_layout2>) -> tensor<2048x2048xbf16, #ttnn_layout4> loc("mlp.up_proj"("model.py":42:9))
    %3 = "ttnn.gelu"(%2) : (tensor<2048x2048xbf16, #ttnn_layout4>) -> tensor<2048x2048xbf16, #ttnn_layout4> loc("mlp.act"("model.py":43:9))
    "ttnn.deallocate"(%2) <{force = false}> : (tensor<2048x2048xbf16, #ttnn_layout4>) -> () loc("mlp.act"("model.py":44:9))
    %4 = "ttnn.matmul"(%3, %arg4) <{transpose_a = false, transpose_b = false}> : (tensor<2048x2048xbf16, #ttnn_layout4>, tensor<2048x512xbf16, #ttnn_layout1>) -> tensor<2048x512xbf16, #ttnn_layout1> loc("mlp.down_proj"("model.py":45:9))
    "ttnn.deallocate"(%3) <{force = false}> : (tensor<2048x2048xbf16, #ttnn_layout4>) -> () loc("mlp.down_proj"("model.py":46:9))
    %5 = "ttnn.multiply"(%1, %0) : (tensor<4096x4096xbf16, #ttnn_layout3>, tensor<4096x4096xbf16, #ttnn_layout3>) -> tensor<4096x4096xbf16, #ttnn_layout> loc("gated"("model.py":47:9))
    "ttnn.deallocate"(%1) <{force = false}> : (tensor<4096x4096xbf16, #ttnn_layout3>) -> () loc("gated"("model.py":48:9))
    "ttnn.deallocate"(%0) <{force = false}> : (tensor<4096x4096xbf16, #ttnn_layout3>) -> () loc("gated"("model.py":49:9))
    return %4, %5 : tensor<2048x512xbf16, #ttnn_layout1>, tensor<4096x4096xbf16, #ttnn_layout>
  }
}
