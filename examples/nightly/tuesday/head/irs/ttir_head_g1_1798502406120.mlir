func.func @main(%x: tensor<512x512xbf16>) -> tensor<512x512xbf16> {
  %0 = "ttir.exp"(%x) : (tensor<512x512xbf16>) -> tensor<512x512xbf16> loc("exp.2")
  return %0 : tensor<512x512xbf16>
}
