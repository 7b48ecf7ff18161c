// Flags that cut the compiler's output short do not cut what the validator sees.
// RUN: exits 1 %mlir-opt --pass-pipeline='builtin.module(ttnn-validate-graph-capture)' %s 2>&1 \
// RUN:   --mlir-print-skip-regions --mlir-pretty-debuginfo --mlir-elide-elementsattrs-if-larger=1 | FileCheck %s

!t = tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<dram>>, <interleaved>>>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttnn.relu"(%arg0) : (!t) -> !t
  "ttnn.deallocate"(%0) <{force = false}> : (!t) -> ()
  // CHECK: printing-flags.mlir:[[# @LINE + 1]]:8: error: 'ttnn.tanh'
  %1 = "ttnn.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
