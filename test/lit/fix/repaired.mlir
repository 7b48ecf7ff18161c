// fix=true changes only the lines that it must, says what it did, and the result validates.
// RUN: ttmlir-opt --ttnn-validate-graph-capture="fix=true" %s -o %t.mlir 2>&1 | FileCheck %s
// RUN: grep -v ttnn.deallocate %s > %t.others
// RUN: grep -v ttnn.deallocate %t.mlir | diff %t.others -
// RUN: ttmlir-opt --ttnn-validate-graph-capture %t.mlir | diff %t.mlir -

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: repaired.mlir:[[# @LINE + 1]]: remark: repaired 'ttnn.tanh': {{.*}} [use_after_free]
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
