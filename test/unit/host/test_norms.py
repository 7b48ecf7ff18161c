"""The norms' defaults and statistics, against their formulas."""

import numpy as np
import pytest

from support.numbers import comparison, dataflow, evaluate, module, normal, one_op

IMAGES = normal(3, 2, 4, 5) * 2 + 1
STATISTICS = dict.fromkeys(("mean", "variance", "weight", "bias"), "1x2x1x1xf32")
MEAN, VARIANCE, WEIGHT, BIAS = np.float32([[0.5, -1], [2, 3], [1.5, -2], [0.25, 4]]).reshape(4, 1, 2, 1, 1)


@pytest.mark.parametrize(
    ("op", "epsilon"),
    [
        ("ttir.rms_norm", 1e-5),
        ("ttir.layer_norm", 1e-5),
        ("ttnn.rms_norm", 1e-12),
        ("ttnn.layer_norm", 1e-12),
        ("ttnn.dit_rms_norm_unary_fused", 1e-5),
    ],
)
def test_each_dialect_has_its_own_epsilon(op, epsilon):
    x = np.float32([[1e-3, -1e-3]])
    np.testing.assert_allclose(one_op(f"{op}(a) : 1x2xf32", x), x / np.sqrt(1e-6 + epsilon), rtol=1e-5)


def trained(momentum):
    """The result and the two running statistics, channel by channel."""
    result = np.empty_like(IMAGES)
    running = np.empty((2, 2))
    for channel in range(2):
        x = IMAGES[:, channel]
        mean = x.sum() / x.size
        variance = ((x - mean) ** 2).sum() / x.size
        result[:, channel] = (x - mean) / np.sqrt(variance + 1e-5) * WEIGHT.flat[channel] + BIAS.flat[channel]
        running[0, channel] = MEAN.flat[channel] + momentum * (mean - MEAN.flat[channel])
        running[1, channel] = VARIANCE.flat[channel] + momentum * (variance - VARIANCE.flat[channel])
    return result, *running


@pytest.mark.parametrize(
    ("op", "attributes", "momentum"),
    [
        ("batch_norm_training", "", 0.1),
        ("batch_norm_training", "momentum = 0.25", 0.25),
        ("batch_norm", "training = true, momentum = 0.25", 0.25),
    ],
)
def test_training_writes_the_running_statistics_in_place(op, attributes, momentum):
    norm = f"y = ttnn.{op}(x, mean, variance, weight, bias) {{{attributes}}} : 3x2x4x5xf32"
    text = module({"x": "3x2x4x5xf32", **STATISTICS}, norm)
    assert dataflow(text).output_arguments == [1, 2]
    for got, expected in zip(evaluate(text, IMAGES, MEAN, VARIANCE, WEIGHT, BIAS), trained(momentum), strict=True):
        np.testing.assert_allclose(got.squeeze(), expected, atol=1e-5)


def test_training_with_one_running_statistic_writes_that_one():
    segments = "{operandSegmentSizes = array<i32: 1, 0, 1, 0, 0>}"
    norm = f"y = ttnn.batch_norm_training(x, variance) {segments} : 3x2x4x5xf32"
    _, variance = evaluate(module({"x": "3x2x4x5xf32", "variance": "1x2x1x1xf32"}, norm), IMAGES, VARIANCE)
    np.testing.assert_allclose(variance.ravel(), trained(0.1)[2], atol=1e-5)


@pytest.mark.parametrize(("momentum", "passes"), [(0.25, True), (0.75, False)])
def test_ttir_returns_the_statistics_that_ttnn_writes(momentum, passes):
    arguments = {"x": "3x2x4x5xf32", **STATISTICS}
    attributes = "{epsilon = 1.0e-5, dimension = 1, momentum = 0.25}"
    types = "3x2x4x5xf32, 1x2x1x1xf32, 1x2x1x1xf32"
    ttir = module(
        arguments, f"y, m, v = ttir.batch_norm_training(x, weight, bias, mean, variance) {attributes} : {types}"
    )
    norm = f"y = ttnn.batch_norm_training(x, mean, variance, weight, bias) {{momentum = {momentum}}} : 3x2x4x5xf32"
    ttnn = module(arguments, norm, returns=["y", "mean", "variance"])
    outputs = comparison(ttnn, ttir, inputs=[IMAGES, MEAN, VARIANCE, WEIGHT, BIAS]).accuracy.outputs
    assert [output.passed for output in outputs] == [True, passes, passes]
