// A later pass is given the repaired module.
// RUN: ttmlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture{fix=true},ttnn-validate-graph-capture)' --verify-diagnostics %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // expected-remark @below {{repaired 'ttnn.tanh'}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
