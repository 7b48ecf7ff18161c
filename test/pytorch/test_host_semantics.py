"""Both dialects share their semantics, so comparing them with each other cannot show a mistake in those."""

import numpy as np
import pytest
import torch

from support.numbers import normal, one_op

F = torch.nn.functional

X, IMAGES, CHANNELS = normal(4, 8) * 3, normal(2, 4, 7, 9), normal(4)
HEADS = [normal(2, 3, 5, 8, seed=seed) for seed in range(3)]
UNARY = "elu gelu hardsigmoid hardswish leaky_relu mish relu6 selu sigmoid silu softplus softsign"
WINDOW = "kernel = 3, stride = 2, padding = 1, ceil_mode = true"
AXES = "channel_dim = 1, height_dim = 2, width_dim = 3"

CASES = [
    *((f"ttnn.{name}(a)", [X], getattr(F, name)) for name in UNARY.split()),
    *((f"ttir.{name}(a)", [X], getattr(torch, name)) for name in ("erf", "erfc", "frac", "round", "asinh")),
    ("ttnn.gelu_bw(a, b)", [X / 2, X], torch.ops.aten.gelu_backward),
    (
        'ttnn.gelu_bw(a, b) {approximate = "tanh"}',
        [X / 2, X],
        lambda a, b: torch.ops.aten.gelu_backward(a, b, approximate="tanh"),
    ),
    ("ttnn.softmax(a) {dimension = 1}", [IMAGES], lambda a: a.softmax(1)),
    (
        "ttir.layer_norm(a, b) {normalized_shape = [7, 9]}",
        [IMAGES, normal(7, 9)],
        lambda a, b: F.layer_norm(a, (7, 9), b),
    ),
    ("ttnn.rms_norm(a, b) {epsilon = 0.5}", [X, normal(8)], lambda a, b: F.rms_norm(a, (8,), b, 0.5)),
    ("ttir.group_norm(a) {num_groups = 2, channel_dim = 1}", [IMAGES], lambda a: F.group_norm(a, 2)),
    (
        "ttnn.batch_norm_inference(a, b, c, d, e)",
        [IMAGES, CHANNELS, CHANNELS**2, CHANNELS + 1, CHANNELS - 1],
        F.batch_norm,
    ),
    (
        f"ttir.conv_transpose2d(a, b, c) {{stride = [2, 3], padding = [1, 0], output_padding = 1, dilation = [2, 1], "
        f"{AXES}}}",
        [IMAGES, normal(4, 4, 3, 2), CHANNELS],
        lambda a, b, c: F.conv_transpose2d(a, b, c, (2, 3), (1, 0), 1, 1, (2, 1)),
    ),
    (
        "ttir.conv1d(a, b) {stride = 2, padding = [1, 1], groups = 4, channel_dim = 1, length_dim = 2}",
        [IMAGES[:, :, 0], normal(4, 1, 3)],
        lambda a, b: F.conv1d(a, b, None, 2, 1, 1, 4),
    ),
    (
        "ttir.conv3d(a, b) {stride = [1, 2, 1], padding = [1, 0, 1]}",
        [normal(1, 4, 5, 6, 2), normal(3, 2, 2, 3, 2)],
        lambda a, b: F.conv3d(a.movedim(4, 1), b, None, (1, 2, 1), (1, 0, 1)).movedim(1, 4),
    ),
    (
        "ttir.max_pool2d(a) {kernel = [3, 2], stride = [2, 2], padding = [1, 1], dilation = [2, 1], ceil_mode = true}",
        [normal(2, 8, 9, 3)],
        lambda a: F.max_pool2d(a.movedim(3, 1), (3, 2), 2, 1, (2, 1), True).movedim(1, 3),
    ),
    *(
        (
            f"ttir.avg_pool2d(a) {{{WINDOW}, count_include_pad = {counts}}}",
            [normal(2, 8, 9, 3)],
            lambda a, counts=counts: F.avg_pool2d(a.movedim(3, 1), 3, 2, 1, True, counts == "true").movedim(1, 3),
        )
        for counts in ("true", "false")
    ),
    *(
        (
            f'ttnn.upsample(a) {{mode = "{mode}"}}',
            [IMAGES],
            lambda a, mode=mode: F.interpolate(a.movedim(3, 1), scale_factor=(2, 3), mode=mode).movedim(1, 3),
        )
        for mode in ("nearest", "bilinear")
    ),
    (
        "ttnn.scaled_dot_product_attention(a, b, c, d) {is_causal = false}",
        [*HEADS, normal(5, 5)],
        F.scaled_dot_product_attention,
    ),
    (
        "ttir.scaled_dot_product_attention(a, b, c) {scale = 0.5}",
        HEADS,
        lambda *heads: F.scaled_dot_product_attention(*heads, is_causal=True, scale=0.5),
    ),
]


@pytest.mark.parametrize(("op", "operands", "function"), CASES, ids=[op.split("(")[0] for op, _, _ in CASES])
def test_op(op, operands, function):
    expected = function(*map(torch.tensor, operands)).numpy()
    result = one_op(f"{op} : {'x'.join(map(str, expected.shape))}xf32", *operands)
    np.testing.assert_allclose(result, expected, atol=1e-4, rtol=1e-4)
