// TTIR goes to the next ttmlir-opt on PATH, here a stand-in, with all options but ours. That one prints the result.
// RUN: %with-compiler ttmlir-opt --canonicalize --mlir-elide-elementsattrs-if-larger=8 %s 2> %t.err \
// RUN:   --ttir-to-ttnn-backend-pipeline="optimization-level=1 graph-capture-validation-enabled=true" | FileCheck %s
// RUN: FileCheck %s --input-file %t.err --check-prefix=CALLS --match-full-lines

// CALLS: compiler: --canonicalize --ttir-to-ttnn-backend-pipeline=optimization-level=1 --mlir-print-debuginfo
// CALLS-NEXT: compiler: --mlir-elide-elementsattrs-if-larger=8

// CHECK: "ttnn.relu"
// CHECK-NOT: loc(

!t = tensor<64x64xbf16>
func.func @main(%arg0: !t) -> !t {
  %0 = "ttir.relu"(%arg0) : (!t) -> !t
  %1 = "ttir.tanh"(%0) : (!t) -> !t
  return %1 : !t
}
