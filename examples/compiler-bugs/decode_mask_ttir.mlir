// Attention for one new token, with an additive mask that is not only 0 and minus infinity, such as ALiBi's.
module {
  func.func @main(%q: tensor<1x32x1x64xbf16>, %k: tensor<1x32x32x64xbf16>, %v: tensor<1x32x32x64xbf16>, %mask: tensor<1x32x1x32xbf16>) -> tensor<1x32x1x64xbf16> {
    %0 = "ttir.scaled_dot_product_attention"(%q, %k, %v, %mask) <{is_causal = false, operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>, scale = 1.250000e-01 : f32}> : (tensor<1x32x1x64xbf16>, tensor<1x32x32x64xbf16>, tensor<1x32x32x64xbf16>, tensor<1x32x1x32xbf16>) -> tensor<1x32x1x64xbf16> loc("attention")
    return %0 : tensor<1x32x1x64xbf16>
  }
}
