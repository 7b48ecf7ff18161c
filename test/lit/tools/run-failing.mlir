// A binary keeps each op's location and line.
// RUN: ttmlir-translate --ttnn-to-flatbuffer %s -o %t.ttnv
// RUN: exits 1 ttrt run --use-graph-capture --no-cache --result-file %t.json %t.ttnv 2>&1 | FileCheck %s
// RUN: grep '"result": "error"' %t.json

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: .ttnv:[[# @LINE + 1]]: error: 'ttnn.tanh' at "head": {{.*}} [use_after_free]
  %1 = "ttnn.tanh"(%0) : (!t) -> !t loc("head")
  return %1 : !t
}
