// RUN: exits 1 ttmlir-opt --ttnn-validate-graph-capture --split-input-file --verify-diagnostics %s -o %t.mlir 2>&1 | FileCheck %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: mismatches.mlir:[[# @LINE + 1]]: error: unexpected error: 'ttnn.tanh'
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  // CHECK: mismatches.mlir:[[# @LINE + 1]]: error: expected error "cb_clash" was not produced
  // expected-error @below {{cb_clash}}
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  // CHECK: mismatches.mlir:[[# @LINE + 3]]: error: unexpected warning: 'ttnn.not_an_op'
  // CHECK: mismatches.mlir:[[# @LINE + 1]]: error: expected error "unchecked" was not produced
  // expected-error @below {{unchecked}}
  %1 = "ttnn.not_an_op"(%0) : (!t) -> !t
  return %1 : !t
}
