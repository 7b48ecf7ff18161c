// The same error in many layers is one finding, and each of its ops gets a diagnostic.
// RUN: ttmlir-opt --ttnn-validate-graph-capture --verify-diagnostics %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
!wide = tensor<64x96xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x3x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t, %arg1: !wide) -> (!t, !t) {
  // expected-error @below {{'ttnn.add' at "layer0"}}
  %0 = "ttnn.add"(%arg0, %arg1) : (!t, !wide) -> !t loc("layer0")
  // expected-error @below {{'ttnn.add' at "layer1"}}
  // expected-note @below {{reported in full at "layer0"}}
  %1 = "ttnn.add"(%arg0, %arg1) : (!t, !wide) -> !t loc("layer1")
  return %0, %1 : !t, !t
}
