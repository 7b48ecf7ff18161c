// The decode op multiplies its mask by the scale, and nothing has divided it before.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 32 + d1 + d2, d3), <1x1>, memref<32x64xbf16, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 1024 + d1 * 32 + d2, d3), <1x1>, memref<1024x64xbf16, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 32 + d1 + d2, d3), <1x1>, memref<32x32xbf16, #dram>, <interleaved>>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 1024 + d1 * 32 + d2, d3), <1x1>, memref<32x2x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout4 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 1024 + d1 * 32 + d2, d3), <1x1>, memref<32x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout5 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 32 + d1 * 32 + d2, d3), <1x1>, memref<1x2x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout6 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 32 + d1 * 32 + d2, d3), <1x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<1x32x1x64xbf16, #ttnn_layout>, %arg1: tensor<1x32x32x64xbf16, #ttnn_layout1>, %arg2: tensor<1x32x32x64xbf16, #ttnn_layout1>, %arg3: tensor<1x32x1x32xbf16, #ttnn_layout2>) -> tensor<1x32x1x64xbf16, #ttnn_layout3> {
    %0 = "ttnn.to_layout"(%arg0) : (tensor<1x32x1x64xbf16, #ttnn_layout>) -> tensor<1x32x1x64xbf16, #ttnn_layout3>
    %1 = "ttnn.to_layout"(%arg1) : (tensor<1x32x32x64xbf16, #ttnn_layout1>) -> tensor<1x32x32x64xbf16, #ttnn_layout3>
    %2 = "ttnn.to_layout"(%arg2) : (tensor<1x32x32x64xbf16, #ttnn_layout1>) -> tensor<1x32x32x64xbf16, #ttnn_layout3>
    %3 = "ttnn.to_layout"(%arg3) : (tensor<1x32x1x32xbf16, #ttnn_layout2>) -> tensor<1x32x1x32xbf16, #ttnn_layout4>
    %4 = "ttnn.reshape"(%0) <{shape = [1 : i32, 1 : i32, 32 : i32, 64 : i32]}> : (tensor<1x32x1x64xbf16, #ttnn_layout3>) -> tensor<1x1x32x64xbf16, #ttnn_layout5> loc("attention")
    %5 = "ttnn.reshape"(%3) <{shape = [1 : i32, 1 : i32, 32 : i32, 32 : i32]}> : (tensor<1x32x1x32xbf16, #ttnn_layout4>) -> tensor<1x1x32x32xbf16, #ttnn_layout6> loc("attention")
    %6 = "ttnn.repeat"(%5) <{repeat_dims = #ttnn.shape<1x1x1x1>}> : (tensor<1x1x32x32xbf16, #ttnn_layout6>) -> tensor<1x1x32x32xbf16, #ttnn_layout6> loc("attention")
    %7 = "ttnn.scaled_dot_product_attention_decode"(%4, %1, %2, %6) <{is_causal = false, operandSegmentSizes = array<i32: 1, 1, 1, 1, 0, 0>, scale = 1.250000e-01 : f32}> : (tensor<1x1x32x64xbf16, #ttnn_layout5>, tensor<1x32x32x64xbf16, #ttnn_layout3>, tensor<1x32x32x64xbf16, #ttnn_layout3>, tensor<1x1x32x32xbf16, #ttnn_layout6>) -> tensor<1x1x32x64xbf16, #ttnn_layout5> loc("attention")
    %8 = "ttnn.reshape"(%7) <{shape = [1 : i32, 32 : i32, 1 : i32, 64 : i32]}> : (tensor<1x1x32x64xbf16, #ttnn_layout5>) -> tensor<1x32x1x64xbf16, #ttnn_layout3> loc("attention")
    return %8 : tensor<1x32x1x64xbf16, #ttnn_layout3>
  }
}
