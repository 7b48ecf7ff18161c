// With enable-golden the pass checks values too. The emulated bf16 product is close to the exact one, and not equal.
// RUN: ttmlir-opt --ttnn-validate-graph-capture="enable-golden" %s | diff %s -
// RUN: ttmlir-opt --ttnn-validate-graph-capture="enable-golden rel-rms=0.000001" --verify-diagnostics %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t, %arg1: !t) -> !t {
  // expected-error @below {{golden_mismatch}}
  %0 = "ttnn.matmul"(%arg0, %arg1) <{transpose_a = false, transpose_b = false}> : (!t, !t) -> !t
  return %0 : !t
}
