// A module that passes is printed byte for byte, with nothing on standard error.
// RUN: ttmlir-opt --ttnn-validate-graph-capture %s 2>&1 | cmp %s -

#dram = #ttnn.buffer_type<dram>
#layout = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
!t = tensor<64x64xbf16, #layout>
module @odd_spacing   {
  func.func @main(%x: !t) -> !t {
    %named = "ttnn.relu"( %x ) : (!t) -> !t loc(#relu)  // and a comment
    return %named : !t
  }
}
#relu = loc("relu")
