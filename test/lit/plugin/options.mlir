// RUN: %mlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture{functions=good board=p150 l1-small-size=32768})' %s
// RUN: exits 1 %mlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture{board=n9000})' %s 2>&1 | FileCheck %s

// CHECK: error: there is no board 'n9000'

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @good(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
