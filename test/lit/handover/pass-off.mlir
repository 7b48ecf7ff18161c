// With validation off, the compiler's result is not checked.
// RUN: %with-compiler ttmlir-opt --ttir-to-ttnn-backend-pipeline %s | FileCheck %s
// RUN: %with-compiler ttmlir-opt --ttir-to-ttnn-backend-pipeline --canonicalize %s | FileCheck %s

// CHECK: "ttnn.deallocate"

!t = tensor<64x64xbf16>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttir.relu"(%arg0) : (!t) -> !t
  "ttir.deallocate"(%0) <{force = false}> : (!t) -> ()
  %1 = "ttir.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
