// A stride of 0 kills TT-NN with SIGFPE. The validator survives it.
#dram = #ttnn.buffer_type<dram>
#ttnn_layout = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 4096 + d1 * 4096 + d2, d3), <1x1>, memref<4096x32xbf16, #dram>, <interleaved>>
#ttnn_layout1 = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 1024 + d1 * 1024 + d2, d3), <1x1>, memref<1024x32xbf16, #dram>, <interleaved>>
module {
  func.func @main(%arg0: tensor<1x1x4096x32xbf16, #ttnn_layout> loc("image")) -> tensor<1x1x1024x32xbf16, #ttnn_layout1> {
    %0 = "ttnn.max_pool2d"(%arg0) <{stride = array<i32: 0, 0>, batch_size = 1 : si32, channels = 32 : si32, input_height = 64 : si32, input_width = 64 : si32, dilation = array<i32: 1, 1>, kernel_size = array<i32: 3, 3>, padding = array<i32: 1, 1>, ceil_mode = false, config_tensors_in_dram = true, reallocate_halo_output = true}> : (tensor<1x1x4096x32xbf16, #ttnn_layout>) -> tensor<1x1x1024x32xbf16, #ttnn_layout1> loc("stem.pool"("model.py":40:9))
    return %0 : tensor<1x1x1024x32xbf16, #ttnn_layout1>
  }
}
