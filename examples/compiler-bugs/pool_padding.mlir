// The padding is made of zeros, which win wherever a window's pixels are all negative.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 16 + d1 * 4 + d2, d3), <1x1>, memref<16x32xbf16, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 192 + d1 * 32 + d2, d3), <1x1>, memref<6x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout2 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 64 + d1 * 8 + d2, d3), <1x1>, memref<64x32xbf16, #dram>, <interleaved>>
#ttnn_layout3 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 256 + d1 * 32 + d2, d3), <1x1>, memref<8x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout4 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 64 + d1 * 64 + d2, d3), <1x1>, memref<2x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
#ttnn_layout5 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 64 + d1 * 64 + d2, d3), <1x1>, memref<64x32xbf16, #dram>, <interleaved>>
#ttnn_layout6 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 36 + d1 * 36 + d2, d3), <1x1>, memref<36x32xbf16, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<1x4x4x32xbf16, #ttnn_layout>) -> tensor<1x6x6x32xbf16, #ttnn_layout1> {
    %0 = "ttnn.pad"(%arg0) <{padding = array<i32: 0, 0, 2, 2, 2, 2, 0, 0>, use_multicore = true, value = 0.000000e+00 : f32}> : (tensor<1x4x4x32xbf16, #ttnn_layout>) -> tensor<1x8x8x32xbf16, #ttnn_layout2> loc("pool")
    %1 = "ttnn.to_layout"(%0) : (tensor<1x8x8x32xbf16, #ttnn_layout2>) -> tensor<1x8x8x32xbf16, #ttnn_layout3> loc("pool")
    %2 = "ttnn.reshape"(%1) <{shape = [1 : i32, 1 : i32, 64 : i32, 32 : i32]}> : (tensor<1x8x8x32xbf16, #ttnn_layout3>) -> tensor<1x1x64x32xbf16, #ttnn_layout4> loc("pool")
    %3 = "ttnn.to_layout"(%2) : (tensor<1x1x64x32xbf16, #ttnn_layout4>) -> tensor<1x1x64x32xbf16, #ttnn_layout5> loc("pool")
    %4 = "ttnn.max_pool2d"(%3) <{batch_size = 1 : si32, ceil_mode = false, channels = 32 : si32, config_tensors_in_dram = true, dilation = array<i32: 1, 1>, input_height = 8 : si32, input_width = 8 : si32, kernel_size = array<i32: 3, 3>, padding = array<i32: 0, 0>, reallocate_halo_output = false, stride = array<i32: 1, 1>}> : (tensor<1x1x64x32xbf16, #ttnn_layout5>) -> tensor<1x1x36x32xbf16, #ttnn_layout6> loc("pool")
    %5 = "ttnn.to_layout"(%4) : (tensor<1x1x36x32xbf16, #ttnn_layout6>) -> tensor<1x1x36x32xbf16, #ttnn_layout4> loc("pool")
    %6 = "ttnn.reshape"(%5) <{shape = [1 : i32, 6 : i32, 6 : i32, 32 : i32]}> : (tensor<1x1x36x32xbf16, #ttnn_layout4>) -> tensor<1x6x6x32xbf16, #ttnn_layout1> loc("pool_reshape")
    return %6 : tensor<1x6x6x32xbf16, #ttnn_layout1>
  }
}
