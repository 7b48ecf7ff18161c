// k is padded from 4 to 8, so the softmax runs over eight logits before four weights are cut out.
#dram = #ttnn.buffer_type<dram>
#l1 = #ttnn.buffer_type<l1>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<32x64xbf16, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<64x128xbf16, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<32x128xbf16, #dram>, <interleaved>>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout4 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x2x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout5 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x4x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout6 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x4x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout7 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x256xui16, #l1>, <interleaved>>
#ttnn_layout8 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x256xbf16, #l1>, <interleaved>>
#ttnn_layout9 = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #l1>, <interleaved>>
module {
  func.func @main(%arg0: tensor<32x64xbf16, #ttnn_layout>, %arg1: tensor<64x128xbf16, #ttnn_layout1>, %arg2: tensor<32x128xbf16, #ttnn_layout2>) -> tensor<32x4xbf16, #ttnn_layout3> {
    %0 = "ttnn.to_layout"(%arg0) : (tensor<32x64xbf16, #ttnn_layout>) -> tensor<32x64xbf16, #ttnn_layout4>
    %1 = "ttnn.to_layout"(%arg1) : (tensor<64x128xbf16, #ttnn_layout1>) -> tensor<64x128xbf16, #ttnn_layout5>
    %2 = "ttnn.to_layout"(%arg2) : (tensor<32x128xbf16, #ttnn_layout2>) -> tensor<32x128xbf16, #ttnn_layout6>
    %expert_indices, %expert_weights = "ttnn.topk_router_gpt"(%0, %1, %2) <{k = 8 : i32, num_experts = 128 : i32}> : (tensor<32x64xbf16, #ttnn_layout4>, tensor<64x128xbf16, #ttnn_layout5>, tensor<32x128xbf16, #ttnn_layout6>) -> (tensor<32x8xui16, #ttnn_layout7>, tensor<32x8xbf16, #ttnn_layout8>) loc("router")
    %3 = "ttnn.to_layout"(%expert_weights) : (tensor<32x8xbf16, #ttnn_layout8>) -> tensor<32x8xbf16, #ttnn_layout9> loc("router")
    %4 = "ttnn.to_memory_config"(%3) : (tensor<32x8xbf16, #ttnn_layout9>) -> tensor<32x8xbf16, #ttnn_layout3> loc("router")
    %5 = "ttnn.slice_static"(%4) <{begins = [0 : i32, 0 : i32], ends = [32 : i32, 4 : i32], step = [1 : i32, 1 : i32]}> : (tensor<32x8xbf16, #ttnn_layout3>) -> tensor<32x4xbf16, #ttnn_layout3> loc("router")
    return %5 : tensor<32x4xbf16, #ttnn_layout3>
  }
}
