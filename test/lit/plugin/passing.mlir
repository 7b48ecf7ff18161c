// RUN: %mlir-opt --mlir-print-debuginfo %s > %t.mlir
// RUN: %mlir-opt --mlir-print-debuginfo --pass-pipeline='builtin.module(ttnn-validate-graph-capture)' %s 2>&1 | diff %t.mlir -

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
