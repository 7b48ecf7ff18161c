// flatc reads our binaries by the published schema.
// REQUIRES: flatc
// RUN: rm -rf %t && mkdir %t
// RUN: ttmlir-translate --ttnn-to-flatbuffer %s -o %t/graph.ttnv
// RUN: %flatc --json --strict-json -o %t %root/include/ttnn-validate/ttnv.fbs -- %t/graph.ttnv
// RUN: grep -v '"mlir":' %t/graph.json | FileCheck %s

// CHECK: "format_version": 1
// CHECK: "ttnn.relu"
// CHECK: "is_public": true

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
