// Options reach the validator, however the pass is named.
// RUN: ttmlir-opt --ttnn-validate-graph-capture="functions=good board=p150" %s | diff %s -
// RUN: exits 2 ttmlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture{functions=good,absent})' %s 2>&1 | FileCheck %s
// RUN: exits 2 ttmlir-opt %s 2>&1 \
// RUN:   --ttir-to-ttnn-backend-pipeline="graph-capture-validation-enabled graph-capture-validation-functions=absent" \
// RUN:   | FileCheck %s

// CHECK: error: the module defines no function @absent

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @good(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
