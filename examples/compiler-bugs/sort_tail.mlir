// The top-k has the right elements, with the very smallest first.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<32x64xbf16, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x2x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x1x!ttcore.tile<32x32, u16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<32x64xbf16, #ttnn_layout>) -> tensor<32x4xbf16, #ttnn_layout1> {
    %0 = "ttnn.to_layout"(%arg0) : (tensor<32x64xbf16, #ttnn_layout>) -> tensor<32x64xbf16, #ttnn_layout2>
    %values, %indices = "ttnn.topk"(%0) <{dim = 1 : si32, k = 4 : i32, largest = false, sorted = true}> : (tensor<32x64xbf16, #ttnn_layout2>) -> (tensor<32x4xbf16, #ttnn_layout1>, tensor<32x4xui16, #ttnn_layout3>) loc("sort")
    return %values : tensor<32x4xbf16, #ttnn_layout1>
  }
}
