// RUN: %with-compiler exits 1 ttmlir-opt --ttir-to-ttnn-backend-pipeline="graph-capture-validation-enabled=true" %s 2>&1 | FileCheck %s

!t = tensor<64x64xbf16>
func.func @main(%arg0: !t) -> !t {
  // CHECK: compiler-fails.mlir:[[# @LINE + 2]]:3: error: failed to legalize
  // CHECK: ttmlir-opt exited with 1, so nothing was validated
  %1 = "ttir.illegal"(%arg0) : (!t) -> !t
  return %1 : !t
}
