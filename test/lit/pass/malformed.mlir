// The module is parsed and verified even when the pass is off.
// RUN: exits 2 ttmlir-opt %s 2>&1 | FileCheck %s

func.func @main() {
  // CHECK: malformed.mlir:[[# @LINE + 1]]:15: error: use of undeclared SSA value name
  "ttnn.relu"(%missing) : (i32) -> ()
  return
}
