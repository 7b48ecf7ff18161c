func.func @main(%x: tensor<256x256xbf16>, %up: tensor<256x256xbf16>, %down: tensor<256x256xbf16>) -> tensor<256x256xbf16> {
  %0 = "ttir.matmul"(%x, %up) : (tensor<256x256xbf16>, tensor<256x256xbf16>) -> tensor<256x256xbf16> loc("dot.3")
  %1 = "ttir.tanh"(%0) : (tensor<256x256xbf16>) -> tensor<256x256xbf16> loc("tanh.4")
  %2 = "ttir.matmul"(%1, %down) : (tensor<256x256xbf16>, tensor<256x256xbf16>) -> tensor<256x256xbf16> loc("dot.5")
  return %2 : tensor<256x256xbf16>
}
