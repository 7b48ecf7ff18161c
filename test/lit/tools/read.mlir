// RUN: ttmlir-translate --ttnn-to-flatbuffer %s -o %t.ttnv
// RUN: ttrt read --section inputs %t.ttnv | FileCheck %s
// RUN: ttrt read --section mlir %t.ttnv | diff %s -

// CHECK: a .ttnv binary
// CHECK-NEXT: program 0: @main (public, 2 ops)
// CHECK-NEXT: input 0: {{.*}}64x64{{.*}}bf16

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
