// An expectation cannot be met by a pass that did not run.
// RUN: exits 1 ttmlir-opt --verify-diagnostics %s -o %t.mlir 2>&1 | FileCheck %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: error: expected error "use_after_free" was not produced
  // expected-error @below {{use_after_free}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
