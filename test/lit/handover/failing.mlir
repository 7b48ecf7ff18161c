// An error in the compiler's result, and one of the compiler's own, are both at their line of the TTIR.
// RUN: %with-compiler ttmlir-opt --ttir-to-ttnn-backend-pipeline="graph-capture-validation-enabled=true" --split-input-file --verify-diagnostics %s

!t = tensor<64x64xbf16>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttir.relu"(%arg0) : (!t) -> !t
  "ttir.deallocate"(%0) <{force = false}> : (!t) -> ()
  // expected-error @below {{use_after_free}}
  %1 = "ttir.tanh"(%0) : (!t) -> !t
  return %1 : !t
}

// -----

!t = tensor<64x64xbf16>
func.func @main(%arg0: !t) -> !t {
  // expected-error @below {{failed to legalize}}
  %1 = "ttir.illegal"(%arg0) : (!t) -> !t
  return %1 : !t
}
