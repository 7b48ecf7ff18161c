// What was not checked is a warning and status 3, with the module printed. With strict=true it fails the pass.
// RUN: exits 3 ttmlir-opt --ttnn-validate-graph-capture %s 2> %t.err | diff %s -
// RUN: FileCheck %s --input-file %t.err
// RUN: exits 1 ttmlir-opt --ttnn-validate-graph-capture=strict=true %s 2>&1 | FileCheck %s --check-prefix=STRICT

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  // CHECK: unchecked.mlir:[[# @LINE + 2]]: warning: 'ttnn.not_an_op'{{.*}}[unchecked]
  // STRICT: unchecked.mlir:[[# @LINE + 1]]: error: 'ttnn.not_an_op'{{.*}}[unchecked]
  %1 = "ttnn.not_an_op"(%0) : (!t) -> !t
  return %1 : !t
}
