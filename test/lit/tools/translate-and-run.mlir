// The flatbuffer goes from one tool to the next through a pipe.
// RUN: ttmlir-opt %s | ttmlir-translate --ttnn-to-flatbuffer \
// RUN:   | ttrt run --use-graph-capture --no-cache --result-file %t.json -
// RUN: FileCheck %s --input-file %t.json

// CHECK: "result": "pass"

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
