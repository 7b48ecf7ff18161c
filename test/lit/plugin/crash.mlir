// TT-NN's death does not take the compiler with it.
// RUN: exits 1 %mlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture)' %s 2>&1 | FileCheck %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
!image = tensor<1x1x256x32xbf16, #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 256 + d1 * 256 + d2, d3), <1x1>, memref<256x32xbf16, #ttnn.buffer_type<dram>>, <interleaved>>>
!pooled = tensor<1x1x64x32xbf16, #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 64 + d1 * 64 + d2, d3), <1x1>, memref<64x32xbf16, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%image: !image, %arg0: !t) -> (!pooled, !t) {
  // CHECK: crash.mlir:[[# @LINE + 1]]:13: error: 'ttnn.max_pool2d': {{.*}} [crash]
  %pooled = "ttnn.max_pool2d"(%image) <{batch_size = 1 : si32, ceil_mode = false, channels = 32 : si32, dilation = array<i32: 1, 1>, input_height = 16 : si32, input_width = 16 : si32, kernel_size = array<i32: 2, 2>, padding = array<i32: 0, 0>, stride = array<i32: 0, 0>}> : (!image) -> !pooled
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: crash.mlir:[[# @LINE + 1]]:8: error: 'ttnn.tanh': {{.*}} [use_after_free]
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %pooled, %1 : !pooled, !t
}
