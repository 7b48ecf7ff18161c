// A repair that lowers precision is a warning.
// RUN: ttmlir-opt --ttnn-validate-graph-capture="fix=true" --verify-diagnostics %s | grep '= "ttnn.typecast"'

!t = tensor<1x1x64x64xf32, #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 64 + d1 * 64 + d2, d3), <1x1>, memref<2x2x!ttcore.tile<32x32, f32>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  // expected-warning @below {{this lowers precision [dtype_unsupported]}}
  %1 = "ttnn.scaled_dot_product_attention"(%arg0, %arg0, %arg0) <{is_causal = true, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>}> : (!t, !t, !t) -> !t
  return %1 : !t
}
