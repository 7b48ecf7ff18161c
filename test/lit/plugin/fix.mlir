// The repair is made in the compiler's own module, with its locations, and later passes see it.
// RUN: %mlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture{fix=true},ttnn-validate-graph-capture)' \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s

// CHECK: "ttnn.relu"
// CHECK-NEXT: "ttnn.tanh"{{.*}} loc("head")

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  %1 = "ttnn.tanh"(%0) : (!t) -> !t loc("head")
  return %1 : !t
}
