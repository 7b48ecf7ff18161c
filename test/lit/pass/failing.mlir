// A failure is an error at the op's location. It fails the pass, so nothing is printed.
// RUN: exits 1 ttmlir-opt --ttnn-validate-graph-capture %s > %t.out 2> %t.err
// RUN: FileCheck %s --input-file %t.err
// RUN: not grep -qs . %t.out

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: model.py:41:9: error: 'ttnn.tanh' at "head": it uses a tensor that was freed [use_after_free]
  // CHECK-NEXT: failing.mlir:[[# @LINE + 2]] %1 = "ttnn.tanh"
  // CHECK: help: {{.*}} fix=true applies it
  %1 = "ttnn.tanh"(%0) : (!t) -> !t loc("head"("model.py":41:9))
  return %1 : !t
}
