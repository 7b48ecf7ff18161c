"""The cases of convolutions, pools and upsampling."""

from .case import BF16, FLOATS, cases, compute_config


def _sizes(**sizes):
    """A tuple becomes an array."""
    return {
        name: f"array<i32: {', '.join(map(str, size))}>" if isinstance(size, tuple) else f"{size} : i32"
        for name, size in sizes.items()
    }


def _conv2d(channels):
    window = _sizes(kernel_size=(3, 3), stride=(1, 1), padding=(1, 1), dilation=(1, 1))
    return {**_IMAGE, **window, **_sizes(in_channels=channels, out_channels=32, groups=1)}


def _pool(size):
    window = _sizes(kernel_size=(size, size), stride=(2, 2), padding=(0, 0), dilation=(1, 1))
    return {**_IMAGE, **window, "channels": "32 : i32", "ceil_mode": "false"}


_IMAGE = _sizes(batch_size=1, input_height=8, input_width=8)
_CHANNELS = _sizes(in_channels=32, out_channels=32, groups=1)
_CONV1D = _sizes(batch_size=1, input_length=32, kernel_size=3, stride=1, padding=(1, 1), dilation=1)
_CONV3D = _sizes(input_depth=4, kernel_size=(3, 3, 3), stride=(1, 1, 1), padding=(0, 0, 0))
_BIASED = "1x1x64x32 32x32x3x3:rm:host 1x1x1x32:rm:host device -> 1x1x64x32"
_LONG = "1x1x64x128 32x128x3x3:rm:host device -> 1x1x64x32"

CONVOLUTIONS = (
    *cases("conv1d", "1x32x32:rm 32x32x3:rm:host device -> 1x1x32x32", FLOATS, **_CONV1D, **_CHANNELS),
    *cases("conv2d conv_transpose2d", _BIASED, FLOATS, **_conv2d(32)),
    *cases("conv2d", _LONG, BF16, "long lofi", **_conv2d(128), compute_config=compute_config("lofi")),
    *cases("conv2d", _LONG, BF16, "long hifi4 fp32", **_conv2d(128), compute_config=compute_config("hifi4", fp32=True)),
    *cases(
        "conv3d",
        "1x4x8x8x32:rm 32x32x3x3x3:rm:host device -> 1x2x6x6x32:rm",
        FLOATS,
        **_IMAGE,
        **_CONV3D,
        **_CHANNELS,
        padding_mode='"zeros"',
    ),
)

POOLS = (
    *cases("max_pool2d", "1x1x64x32:rm -> 1x1x16x32:rm", FLOATS, **_pool(2)),
    *cases("max_pool2d_with_indices", "1x1x64x32:rm -> 1x1x16x32:rm 1x1x16x32:u16:rm", FLOATS, **_pool(2)),
    *cases("avg_pool2d", "1x1x64x32:rm -> 1x1x9x32:rm", FLOATS, **_pool(3)),
    *cases("avg_pool2d", "1x1x64x32:rm -> 1x1x1x32:rm", BF16, "7x7", **_pool(7)),
    *cases("avg_pool2d", "1x1x64x32:rm -> 1x1x1x32:rm", FLOATS, "whole image", **_pool(8)),
    *cases("global_avg_pool2d", "2x7x7x32:rm -> 2x1x1x32", FLOATS),
    *cases("upsample", "1x4x4x32:rm -> 1x8x8x32:rm", FLOATS, "nearest", scale_factor="2 : si32", mode='"nearest"'),
    *cases(
        "upsample", "1x4x8x32:rm:cores=4 -> 1x8x16x32:rm:cores=4", FLOATS, scale_factor="2 : si32", mode='"bilinear"'
    ),
)

CASES = (*CONVOLUTIONS, *POOLS)
