// Three independent errors. One run finds them all, and --fix repairs them all.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 256 + d1 * 64 + d2, d3), <1x1>, memref<8x2x!ttcore.tile<32x32, f32>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<1x4x62x62xf32, #ttnn_layout> loc("x")) -> tensor<1x4x64x64xf32, #ttnn_layout> {
    %0 = "ttnn.pad"(%arg0) <{padding = array<i32: 0, 0, 0, 0, 1, 1, 1, 1>, use_multicore = true, value = 0.0 : f32}> : (tensor<1x4x62x62xf32, #ttnn_layout>) -> tensor<1x4x64x64xf32, #ttnn_layout> loc("pad"("model.py":40:9))
    %1 = "ttnn.scaled_dot_product_attention"(%0, %0, %0) <{is_causal = true, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>}> : (tensor<1x4x64x64xf32, #ttnn_layout>, tensor<1x4x64x64xf32, #ttnn_layout>, tensor<1x4x64x64xf32, #ttnn_layout>) -> tensor<1x4x64x64xf32, #ttnn_layout> loc("attention"("model.py":41:9))
    "ttnn.deallocate"(%1) <{force = false}> : (tensor<1x4x64x64xf32, #ttnn_layout>) -> () loc("free"("model.py":42:9))
    %2 = "ttnn.tanh"(%1) : (tensor<1x4x64x64xf32, #ttnn_layout>) -> tensor<1x4x64x64xf32, #ttnn_layout> loc("head"("model.py":43:9))
    return %2 : tensor<1x4x64x64xf32, #ttnn_layout>
  }
}
