// Naming a fidelity for "down" turns off packer_l1_acc, which its sum of 8,192 products needs.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x8x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<8x256x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<256x8x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x256x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<32x256xbf16, #ttnn_layout> loc("x"), %arg1: tensor<256x8192xbf16, #ttnn_layout1> loc("up.weight"), %arg2: tensor<8192x256xbf16, #ttnn_layout2> loc("down.weight")) -> tensor<32x256xbf16, #ttnn_layout> {
    %0 = "ttnn.matmul"(%arg0, %arg1) <{transpose_a = false, transpose_b = false}> : (tensor<32x256xbf16, #ttnn_layout>, tensor<256x8192xbf16, #ttnn_layout1>) -> tensor<32x8192xbf16, #ttnn_layout3> loc("up"("mlp.py":40:9))
    %1 = "ttnn.gelu"(%0) : (tensor<32x8192xbf16, #ttnn_layout3>) -> tensor<32x8192xbf16, #ttnn_layout3> loc("act"("mlp.py":41:9))
    %2 = "ttnn.matmul"(%1, %arg2) <{compute_config = #ttnn.device_compute_kernel_config<math_fidelity = hifi4>, transpose_a = false, transpose_b = false}> : (tensor<32x8192xbf16, #ttnn_layout3>, tensor<8192x256xbf16, #ttnn_layout2>) -> tensor<32x256xbf16, #ttnn_layout> loc("down"("mlp.py":42:9))
    %3 = "ttnn.relu"(%2) : (tensor<32x256xbf16, #ttnn_layout>) -> tensor<32x256xbf16, #ttnn_layout> loc("out"("mlp.py":43:9))
    return %3 : tensor<32x256xbf16, #ttnn_layout>
  }
}
