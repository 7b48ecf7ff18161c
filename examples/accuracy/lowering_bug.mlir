// The permutation of "keys" should be 1, 0. The tensor is square, so every shape is still right.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<32x32xbf16, #ttnn_layout> loc("q"), %arg1: tensor<32x32xbf16, #ttnn_layout> loc("k"), %arg2: tensor<32x32xbf16, #ttnn_layout> loc("v")) -> tensor<32x32xbf16, #ttnn_layout> {
    %0 = "ttnn.permute"(%arg1) <{permutation = array<i64: 0, 1>}> : (tensor<32x32xbf16, #ttnn_layout>) -> tensor<32x32xbf16, #ttnn_layout> loc("keys"("attention.py":40:9))
    %1 = "ttnn.matmul"(%arg0, %0) <{transpose_a = false, transpose_b = false}> : (tensor<32x32xbf16, #ttnn_layout>, tensor<32x32xbf16, #ttnn_layout>) -> tensor<32x32xbf16, #ttnn_layout> loc("scores"("attention.py":41:9))
    %2 = "ttnn.softmax"(%1) <{dimension = 1 : si32, numericStable = true}> : (tensor<32x32xbf16, #ttnn_layout>) -> tensor<32x32xbf16, #ttnn_layout> loc("weights"("attention.py":42:9))
    %3 = "ttnn.matmul"(%2, %arg2) <{transpose_a = false, transpose_b = false}> : (tensor<32x32xbf16, #ttnn_layout>, tensor<32x32xbf16, #ttnn_layout>) -> tensor<32x32xbf16, #ttnn_layout> loc("context"("attention.py":43:9))
    return %3 : tensor<32x32xbf16, #ttnn_layout>
  }
}
