// The padding is more than half of the window, and less than all of it: every window holds a pixel of the image.
module {
  func.func @main(%x: tensor<1x4x4x32xbf16>) -> tensor<1x6x6x32xbf16> {
    %0 = "ttir.max_pool2d"(%x) <{ceil_mode = false, dilation = array<i32: 1, 1>, kernel = array<i32: 3, 3>, padding = array<i32: 2, 2, 2, 2>, stride = array<i32: 1, 1>}> : (tensor<1x4x4x32xbf16>) -> tensor<1x6x6x32xbf16> loc("pool")
    return %0 : tensor<1x6x6x32xbf16>
  }
}
