// Two layers. It passes.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x25x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<25x8x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<8x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout4 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x8x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<32x784xbf16, #ttnn_layout> loc("x"), %arg1: tensor<784x256xbf16, #ttnn_layout1> loc("fc1.weight"), %arg2: tensor<256x10xbf16, #ttnn_layout2> loc("fc2.weight")) -> tensor<32x10xbf16, #ttnn_layout3> {
    %0 = "ttnn.matmul"(%arg0, %arg1) <{transpose_a = false, transpose_b = false}> : (tensor<32x784xbf16, #ttnn_layout>, tensor<784x256xbf16, #ttnn_layout1>) -> tensor<32x256xbf16, #ttnn_layout4> loc("fc1"("model.py":40:9))
    "ttnn.deallocate"(%arg0) <{force = false}> : (tensor<32x784xbf16, #ttnn_layout>) -> () loc("fc1"("model.py":41:9))
    %1 = "ttnn.relu"(%0) : (tensor<32x256xbf16, #ttnn_layout4>) -> tensor<32x256xbf16, #ttnn_layout4> loc("act"("model.py":42:9))
    "ttnn.deallocate"(%0) <{force = false}> : (tensor<32x256xbf16, #ttnn_layout4>) -> () loc("act"("model.py":43:9))
    %2 = "ttnn.matmul"(%1, %arg2) <{transpose_a = false, transpose_b = false}> : (tensor<32x256xbf16, #ttnn_layout4>, tensor<256x10xbf16, #ttnn_layout2>) -> tensor<32x10xbf16, #ttnn_layout3> loc("fc2"("model.py":44:9))
    "ttnn.deallocate"(%1) <{force = false}> : (tensor<32x256xbf16, #ttnn_layout4>) -> () loc("fc2"("model.py":45:9))
    %3 = "ttnn.softmax"(%2) <{dimension = 1 : si32, numericStable = true}> : (tensor<32x10xbf16, #ttnn_layout3>) -> tensor<32x10xbf16, #ttnn_layout3> loc("softmax"("model.py":46:9))
    "ttnn.deallocate"(%2) <{force = false}> : (tensor<32x10xbf16, #ttnn_layout3>) -> () loc("softmax"("model.py":47:9))
    return %3 : tensor<32x10xbf16, #ttnn_layout3>
  }
}
