// The pass is turned on by the option of tt-mlir's pipeline, under either of its names.
// RUN: ttmlir-opt --ttir-to-ttnn-backend-pipeline="graph-capture-validation-enabled=true" --verify-diagnostics %s
// RUN: ttmlir-opt --ttir-to-ttnn-runtime-pipeline="graph-capture-validation-enabled=true" --verify-diagnostics %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // expected-error @below {{use_after_free}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
