// What lowering_bug.mlir should compute.
func.func @main(%q: tensor<32x32xbf16>, %k: tensor<32x32xbf16>, %v: tensor<32x32xbf16>) -> tensor<32x32xbf16> {
  %0 = "ttir.permute"(%k) <{permutation = array<i64: 1, 0>}> : (tensor<32x32xbf16>) -> tensor<32x32xbf16> loc("keys")
  %1 = "ttir.matmul"(%q, %0) : (tensor<32x32xbf16>, tensor<32x32xbf16>) -> tensor<32x32xbf16> loc("scores")
  %2 = "ttir.softmax"(%1) <{dimension = 1 : si32}> : (tensor<32x32xbf16>) -> tensor<32x32xbf16> loc("weights")
  %3 = "ttir.matmul"(%2, %v) : (tensor<32x32xbf16>, tensor<32x32xbf16>) -> tensor<32x32xbf16> loc("context")
  return %3 : tensor<32x32xbf16>
}
