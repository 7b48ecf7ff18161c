// TTIR's definition gives the remainder the dividend's sign.
module {
  func.func @main(%x: tensor<32x32xf32>, %y: tensor<32x32xf32>) -> tensor<32x32xf32> {
    %0 = "ttir.remainder"(%x, %y) : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32> loc("remainder")
    return %0 : tensor<32x32xf32>
  }
}
