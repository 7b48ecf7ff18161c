// The last four of a descending sort: the smallest elements, and the very smallest last.
module {
  func.func @main(%x: tensor<32x64xbf16>) -> tensor<32x4xbf16> {
    %values, %indices = "ttir.sort"(%x) <{descending = true, dim = 1 : si32, stable = false}> : (tensor<32x64xbf16>) -> (tensor<32x64xbf16>, tensor<32x64xi32>) loc("sort")
    %0 = "ttir.slice_static"(%values) <{begins = [0 : i32, 60 : i32], ends = [32 : i32, 64 : i32], step = [1 : i32, 1 : i32]}> : (tensor<32x64xbf16>) -> tensor<32x4xbf16> loc("tail")
    return %0 : tensor<32x4xbf16>
  }
}
