// Off by default: a graph that would fail is printed as it is, and TT-NN is not imported here or in a child.
// RUN: env PYTHONPROFILEIMPORTTIME=1 ttmlir-opt %s 2> %t.imports | diff %s -
// RUN: FileCheck %s --input-file %t.imports
// RUN: not grep -E '[|] +(ttnn|ttnn_validate.runtime.process)$' %t.imports
// RUN: ttmlir-opt --ttir-to-ttnn-backend-pipeline %s | diff %s -
// RUN: ttmlir-opt --ttir-to-ttnn-backend-pipeline="graph-capture-validation-enabled=false" %s | diff %s -

// CHECK: ttnn_validate.passes.manager

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
