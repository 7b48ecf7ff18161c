// -o is written if the module passes, and is left as it was if not.
// RUN: rm -f %t.mlir
// RUN: ttmlir-opt --ttnn-validate-graph-capture=functions=good %s -o %t.mlir
// RUN: cmp %s %t.mlir
// RUN: echo before > %t.kept
// RUN: exits 1 ttmlir-opt --ttnn-validate-graph-capture %s -o %t.kept
// RUN: grep -x before %t.kept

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
