// Our ttmlir-opt drives a real MLIR tool: its pass removes the function that would fail, and its printer has the last word.
// RUN: rm -rf %t && mkdir %t && ln -s %bare-mlir-opt %t/ttmlir-opt
// RUN: bash -c 'PATH=$PATH:%t ttmlir-opt --allow-unregistered-dialect --symbol-privatize=exclude=good --symbol-dce \
// RUN:   --ttnn-validate-graph-capture %s' | FileCheck %s
// RUN: exits 1 bash -c 'PATH=$PATH:%t ttmlir-opt --allow-unregistered-dialect --cse --ttnn-validate-graph-capture %s' \
// RUN:   2>&1 | FileCheck %s --check-prefix=ERR

// CHECK: func.func @good
// CHECK-NOT: loc(
// CHECK-NOT: func.func

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @good(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // ERR: handover.mlir:[[# @LINE + 1]]:8: error: 'ttnn.tanh'
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
