// The weights of each token's four best experts, which add up to one.
module {
  func.func @main(%x: tensor<32x64xbf16>, %weight: tensor<64x128xbf16>, %bias: tensor<32x128xbf16>) -> tensor<32x4xbf16> {
    %experts, %weights = "ttir.topk_router_gpt"(%x, %weight, %bias) <{k = 4 : i32, num_experts = 128 : i32}> : (tensor<32x64xbf16>, tensor<64x128xbf16>, tensor<32x128xbf16>) -> (tensor<32x4xui16>, tensor<32x4xbf16>) loc("router")
    return %weights : tensor<32x4xbf16>
  }
}
