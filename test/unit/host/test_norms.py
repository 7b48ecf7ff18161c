"""The norms' defaults and statistics, against their formulas."""

import numpy as np
import pytest

from bindings.graphs import Case
from support.mesh import on_chips
from support.numbers import comparison, dataflow, evaluate, module, normal, one_op
from ttnn_validate.host.interpreter import run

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


def trained(momentum, unbiased=True):
    """The result and the two running statistics, channel by channel."""
    result = np.empty_like(IMAGES)
    running = np.empty((2, 2))
    for channel in range(2):
        x = IMAGES[:, channel]
        mean = x.sum() / x.size
        variance = ((x - mean) ** 2).sum() / x.size
        result[:, channel] = (x - mean) / np.sqrt(variance + 1e-5) * WEIGHT.flat[channel] + BIAS.flat[channel]
        if unbiased:
            variance *= x.size / (x.size - 1)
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


def test_ttir_keeps_the_biased_variance():
    attributes = "{epsilon = 1.0e-5, dimension = 3, momentum = 0.25}"
    norm = f"ttir.batch_norm_training(a, b, c, d, e) {attributes} : 3x4x5x2xf32, 2xf32, 2xf32"
    parameters = [part.ravel() for part in (WEIGHT, BIAS, MEAN, VARIANCE)]
    result, mean, variance = one_op(norm, np.moveaxis(IMAGES, 1, 3), *parameters)
    for got, expected in zip((np.moveaxis(result, 3, 1), mean, variance), trained(0.25, unbiased=False), strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-5)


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


def statistics_op(name, x, width, sharded):
    """One of the halves before the all-gather, on a 1x1x32x64."""
    operand = "1x1x32x64:f32:width=2x1" if sharded else "1x1x32x64:f32"
    graph = dataflow(Case(name, f"{operand} -> 1x1x32x{width}:f32").function("main", "1x1"))
    return run(graph, lambda _: x, graph.nodes[-1].outputs)[0]


@pytest.mark.parametrize("sharded", [False, True])
def test_the_statistics_are_sums_unless_the_operand_is_sharded(sharded):
    """As the real kernels give them on the simulator."""
    x = normal(1, 1, 32, 64)
    total, squares = x.sum(-1), (x * x).sum(-1)
    expected = np.zeros((1, 1, 32, 96), np.float32)
    expected[..., 0], expected[..., 32], expected[..., 64] = (
        (squares / 64, total / 64, squares / 64) if sharded else (squares, squares, total)
    )
    rms = statistics_op("rms_norm_pre_all_gather", x, 32, sharded)
    layer = statistics_op("layer_norm_pre_all_gather", x, 64, sharded)
    np.testing.assert_allclose(np.concatenate([rms, layer], -1), expected, atol=1e-5)


def test_the_half_after_the_all_gather_takes_means_for_a_sharded_operand():
    case = Case("layer_norm_post_all_gather", "1x1x32x64:f32:width=2x1 1x1x32x128:f32 -> 1x1x32x64:f32")
    graph = dataflow(case.function("main", "1x1"))
    x = normal(1, 1, 32, 64)
    statistics = np.zeros((1, 1, 32, 128), np.float32)
    statistics[..., ::32] = [1, 4, 3, 12]
    (result,) = run(graph, dict(zip(graph.arguments, (x, statistics), strict=True)).get, graph.nodes[-1].outputs)
    np.testing.assert_allclose(result, (x - 2) / 2, atol=1e-6)


ROWS, RESIDUAL, SCALE, SHIFT = normal(1, 1, 2, 8) + 1, normal(1, 1, 2, 8, seed=1), normal(8), normal(8, seed=1)
ACROSS = "{cluster_axis = 1, epsilon = 0.5}"
HALVES = (
    "s = ttnn.add(x, r) : 1x1x2x4xf32",
    "own = ttnn.layer_norm_pre_all_gather(x, r) : 1x1x2x64xf32",
    "all = ttnn.all_gather(own) {cluster_axis = 1, all_gather_dim = 3} : 1x1x2x128xf32",
    "y = ttnn.layer_norm_post_all_gather(s, all, w, b) {epsilon = 0.5} : 1x1x2x4xf32",
)


@pytest.mark.parametrize(
    ("ops", "centered"),
    [
        ([f"y = ttir.distributed_rms_norm(x, w, r) {ACROSS} : 1x1x2x4xf32"], False),
        ([f"y = ttnn.distributed_rms_norm(x, w, r, b) {ACROSS} : 1x1x2x4xf32"], False),
        ([f"y = ttir.distributed_layer_norm(x, w, b, r) {ACROSS} : 1x1x2x4xf32"], True),
        (HALVES, True),
    ],
)
def test_a_norm_across_chips_is_the_norm_of_the_whole_row(ops, centered):
    whole = {"x": ROWS, "r": RESIDUAL, "w": SCALE, "b": SHIFT}
    (chips,) = on_chips((1, 2), {name: np.stack(np.split(x, 2, -1))[None] for name, x in whole.items()}, *ops)
    x = ROWS + RESIDUAL
    if centered:
        expected = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 0.5) * SCALE + SHIFT
    else:
        expected = x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.5) * SCALE
    np.testing.assert_allclose(np.concatenate(chips[0], -1), expected, atol=1e-5)
