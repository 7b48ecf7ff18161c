// RUN: exits 2 ttmlir-opt --ttir-to-ttnn-backend-pipeline="graph-capture-validation-enabled=true" %s 2>&1 | FileCheck %s
// RUN: exits 2 ttmlir-opt --ttnn-validate-graph-capture %s 2>&1 | FileCheck %s --check-prefix=STAGE
// RUN: exits 2 ttmlir-opt --canonicalize %s 2>&1 | FileCheck %s --check-prefix=FLAG

// CHECK: error: this is TTIR, and lowering it needs tt-mlir's own ttmlir-opt, which is not on PATH
// STAGE: error: this is TTIR, not TTNN; lower it first
// FLAG: error: '--canonicalize' is not known here

!t = tensor<64x64xbf16>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttir.relu"(%arg0) : (!t) -> !t
  %1 = "ttir.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
