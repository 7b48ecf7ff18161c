// Each part stands alone, lines count in the whole file, and the parts that pass are printed.
// RUN: exits 1 ttmlir-opt --ttnn-validate-graph-capture --split-input-file %s 2> %t.err | grep -v '^ *//' > %t.out
// RUN: FileCheck %s --input-file %t.err --check-prefix=ERR
// RUN: FileCheck %s --input-file %t.out

// CHECK: func.func @first
// CHECK-NOT: func.func @main
// CHECK: func.func @last

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @first(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // ERR: split-input-file.mlir:[[# @LINE + 1]]: error: 'ttnn.tanh'
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @last(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
