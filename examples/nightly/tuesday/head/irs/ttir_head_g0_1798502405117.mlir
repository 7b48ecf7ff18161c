func.func @main(%x: tensor<512x128xbf16>, %w: tensor<128x512xbf16>) -> tensor<512x512xbf16> {
  %0 = "ttir.matmul"(%x, %w) : (tensor<512x128xbf16>, tensor<128x512xbf16>) -> tensor<512x512xbf16> loc("dot.12")
  return %0 : tensor<512x512xbf16>
}
