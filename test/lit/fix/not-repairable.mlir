// If an error would be left, the pass fails and changes nothing.
// RUN: ttmlir-opt --ttnn-validate-graph-capture="fix=true" --verify-diagnostics %s > %t.out
// RUN: not grep -qs . %t.out

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
!wide = tensor<64x96xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x3x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
// expected-remark @below {{fix=true would leave 1 error, so the module is not changed}}
// expected-note @below {{left: 'ttnn.add'}}
func.func @main(%arg0: !t, %arg1: !wide) -> (!t, !t) {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // expected-error @below {{use_after_free}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  // expected-error @below {{broadcast}}
  %2 = "ttnn.add"(%arg0, %arg1) : (!t, !wide) -> !t
  return %1, %2 : !t, !t
}
