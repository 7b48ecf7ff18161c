// The error is on the op itself, and a note on the op to blame. MLIR's own verifier of diagnostics checks this.
// RUN: %mlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture)' --verify-diagnostics %s > %t.out
// RUN: not grep func.func %t.out

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  // expected-note @below {{op 2 is this 'ttnn.relu'}}
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  // expected-note @below {{op 3 is this 'ttnn.deallocate'}}
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // expected-error @below {{'ttnn.tanh': it uses a tensor that was freed [use_after_free]}}
  // expected-note @below {{operand 0 is not allocated}}
  // expected-note @below {{is freed by}}
  // expected-note @below {{fix=true applies it}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
