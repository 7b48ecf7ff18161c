// Every way to say where a diagnostic is expected, and what. Named locations match by the op's line.
// RUN: ttmlir-opt --ttnn-validate-graph-capture --split-input-file --verify-diagnostics %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  %1 = "ttnn.tanh"(%0) : (!t) -> !t loc("named") // expected-error {{it uses a tensor that was freed}}
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // expected-error-re @+2 {{'ttnn.{{[a-z]+}}': it uses}}
  // expected-note @below {{fix=true applies it}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.not_an_op"(%0) : (!t) -> !t
  // expected-warning @above {{[unchecked]}}
  return %1 : !t
}

// -----

// expected-error @below {{the module has no TTNN ops}}
module {
  func.func @main() {
    return
  }
}
