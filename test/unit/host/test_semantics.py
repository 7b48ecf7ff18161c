"""Exact semantics, on values whose results can be checked by eye or by a loop."""

import itertools
import math

import numpy as np
import pytest

from bindings import older, one_chip, two_chips
from support.numbers import comparison, dataflow, evaluate, module, normal, one_op
from ttnn_validate.host.exact import NotComputable
from ttnn_validate.host.interpreter import Live
from ttnn_validate.host.ops.registry import SEMANTICS
from ttnn_validate.host.ops.unary import erf, erfc

GRID = np.arange(6.0).reshape(2, 3)
IMAGE = np.arange(9.0).reshape(1, 3, 3, 1)
WINDOW = "kernel = [2, 2], stride = [2, 2], padding = [0, 0], ceil_mode = true"
RELU = "[#ttnn.unary_with_param<op_type = relu>]"

EXAMPLES = [
    ("ttir.div(a, b) : 2xi32", [[7, -7], [2, 2]], [3, -3]),
    ("ttir.remainder(a, b) : 2xi32", [[17, -17], [3, 3]], [2, -2]),
    ("ttnn.remainder(a, b) : 2xi32", [[17, -17], [3, 3]], [2, 1]),
    ("ttir.pow(a, b) : 3xi32", [[2, 2, -1], [3, -1, -3]], [8, 0, -1]),
    ("ttnn.logical_right_shift(a, b) : 1xi32", [[-1], [28]], [15]),
    ("ttir.typecast(a) : 2xi32", [[1.9, -1.9]], [1, -1]),
    ("ttnn.bitcast_convert(a) : 1xi32", [[1.0]], [0x3F800000]),
    (f"ttnn.subtract(a, b) {{input_tensor_b_activations = {RELU}}} : 2xf32", [[0.0, 0.0], [1.0, -1.0]], [-1, 0]),
    (f"ttnn.subtract(a, b) {{activations = {RELU}}} : 2xf32", [[0.0, 0.0], [1.0, -1.0]], [0, 1]),
    ("ttnn.quantize(a, b, c) : 2xi8", [[1.0, 99.0], [0.5], [3]], [5, 127]),
    ("ttnn.dequantize(a, b, c) {axis = 0} : 2x1xf32", [[[5], [5]], [0.5, 2.0], [3]], [[1], [4]]),
    ("ttir.arange() {start = 1, end = 5, step = 2, arange_dimension = 0} : 2x2xi32", [], [[1, 1], [3, 3]]),
    ("ttnn.pad(a) {padding = [1, -1], value = 9.0} : 3xf32", [[1.0, 2.0, 3.0]], [9, 1, 2]),
    ("ttnn.repeat(a) : 4xi32", [[1, 2]], [1, 2, 1, 2]),
    ("ttnn.repeat_interleave(a) {repeats = 2, dim = 0} : 4xi32", [[1, 2]], [1, 1, 2, 2]),
    ("ttir.index_select(a) {dim = 0, begin = 1, length = 2, stride = 3} : 4xi32", [range(6)], [1, 2, 4, 5]),
    ("ttnn.gather(a, b) {dim = 1} : 2x1xf32", [GRID, [[2], [0]]], [[2], [3]]),
    ('ttnn.scatter(a, b, c) {dim = 0, scatter_reduce_type = "sum"} : 2xi32', [[1, 1], [1, 1], [5, 6]], [1, 12]),
    ("ttnn.embedding_bw(a, b, c) : 2x1xf32", [[1, 1], [[9.0], [9.0]], [[2.0], [3.0]]], [[0], [5]]),
    ("ttnn.argmax(a) : i32", [GRID], 5),
    ("ttnn.mean(a) {dim_arg = [-2], keep_dim = true} : 1x3xf32", [GRID], [[1.5, 2.5, 3.5]]),
    ("ttnn.sort(a) {descending = true} : 3xi32, 3xi32", [[1, 2, 1]], [[2, 1, 1], [1, 0, 2]]),
    ("ttnn.topk(a) {k = 2, largest = false} : 2xi32, 2xi32", [[5, 1, 3]], [[1, 3], [1, 2]]),
    ("ttnn.matmul(a, b) {transpose_a = true} : 3xf32", [GRID, [1.0, 10.0]], [30, 41, 52]),
    (f"ttir.max_pool2d_with_indices(a) {{{WINDOW}}} : 4xf32, 4xi32", [-IMAGE], [[0, -2, -6, -8], [0, 2, 6, 8]]),
    (f"ttir.avg_pool2d(a) {{{WINDOW}}} : 4xf32", [IMAGE], [2, 3.5, 6.5, 8]),
    ('ttnn.upsample(a) {mode = "bilinear"} : 1x1x4x1xf32', [[[[[0.0], [4.0]]]]], [[[[0], [1], [3], [4]]]]),
    ('ttir.rearrange(a) {pattern = "h w -> (w h)"} : 6xf32', [GRID], [0, 3, 1, 4, 2, 5]),
    ('ttir.rearrange(a) {pattern = "(h w) -> w h"} : 3x2xi32', [range(6)], [[0, 3], [1, 4], [2, 5]]),
    ("ttnn.concatenate_heads(a) : 1x2x2xi32", [[[[[1], [2]], [[3], [4]]]]], [[[1, 3], [2, 4]]]),
]


@pytest.mark.parametrize(("op", "operands", "expected"), EXAMPLES, ids=[op.split("(")[0] for op, _, _ in EXAMPLES])
def test_example(op, operands, expected):
    np.testing.assert_array_equal(one_op(op, *operands), expected)


def test_ttir_quantizes_by_the_scales_in_its_types():
    text = module(
        {"x": "2x2xf32"},
        "q = ttir.quantize(x) : 2x2x!quant.uniform<i8:f32:1,{0.5:3,2.0:-1}>",
        "r = ttir.requantize(q) : 2x2x!quant.uniform<i32:f32,0.25:10>",
        "y = ttir.dequantize(r) : 2x2xf32",
        returns=["q", "r", "y"],
    )
    results = [array.tolist() for array in evaluate(text, [[1.1, 4.2], [99.0, -6.0]])]
    assert results == [[[5, 1], [127, -4]], [[14, 26], [258, -14]], [[1, 4], [62, -6]]]


def test_error_functions():
    x = np.float32([-5, -1, -0.2, 0, 1e-6, 0.3, 2, 6])
    np.testing.assert_allclose(erf(x), [math.erf(value) for value in x], rtol=2e-6)
    np.testing.assert_allclose(erfc(x), [math.erfc(value) for value in x], rtol=1e-5)


def test_convolution_against_a_loop_in_each_dialects_order_of_padding():
    x = normal(2, 6, 5, 4)
    weight = normal(6, 2, 2, 3)
    expected = np.zeros((2, 4, 3, 6))
    padded = np.pad(x, ((0, 0), (1, 2), (0, 2), (0, 0)))
    for row, column, out, i, j in itertools.product(*map(range, (4, 3, 6, 2, 3))):
        expected[:, row, column, out] += (
            padded[:, 2 * row + i, column + 2 * j, out // 3 * 2 :][:, :2] @ weight[out, :, i, j]
        )
    common = "stride = [2, 1], dilation = [1, 2], groups = 2"
    ttnn = f"ttnn.conv2d(a, b) {{{common}, padding = [1, 2, 0, 2], batch_size = 2, input_height = 6, input_width = 5}}"
    flat = one_op(f"{ttnn} : 1x1x24x6xf32", x.reshape(1, 1, 60, 4), weight)
    np.testing.assert_allclose(flat.reshape(expected.shape), expected, atol=1e-5)
    ttir = f"ttir.conv2d(a, b) {{{common}, padding = [1, 0, 2, 2], channel_dim = 1, height_dim = 2, width_dim = 3}}"
    channels_first = one_op(f"{ttir} : 2x6x4x3xf32", np.moveaxis(x, 3, 1), weight)
    np.testing.assert_allclose(channels_first, np.moveaxis(expected, 3, 1), atol=1e-5)


def test_a_transposed_convolution_is_the_adjoint_of_a_plain_one():
    x = normal(1, 8, 8, 4)
    y = normal(1, 4, 4, 6)
    weight = normal(6, 2, 3, 3)
    geometry = "stride = 2, padding = 1, groups = 2"
    forward = one_op(f"ttir.conv2d(a, b) {{{geometry}}} : 1x4x4x6xf32", x, weight)
    backward = one_op(f"ttir.conv_transpose2d(a, b) {{{geometry}, output_padding = 1}} : 1x8x8x4xf32", y, weight)
    assert np.sum(forward * y) == pytest.approx(np.sum(backward * x), rel=1e-4)


def test_decoding_from_a_paged_cache_gives_the_last_row_of_causal_attention():
    query = normal(1, 4, 6, 8)
    key = normal(1, 2, 6, 8)
    value = normal(1, 2, 6, 8, seed=1)
    whole = one_op("ttnn.scaled_dot_product_attention(a, b, c) : 1x4x6x8xf32", query, key, value)
    weights = np.exp(key[0, 1, :3] @ query[0, 3, 2] / 8**0.5)
    np.testing.assert_allclose(whole[0, 3, 2], weights / weights.sum() @ value[0, 1, :3], atol=1e-5)
    types = {"cache": "3x2x4x8xf32", "old": "1x2x5x8xf32", "new": "1x1x2x8xf32", "at": "1xi32", "pages": "1x2xi32"}
    steps = "ttnn.paged_fill_cache(cache, old, pages)", "ttnn.paged_update_cache(cache, new, at, pages)"
    store = module(types, *steps, returns=["cache"])
    at = [5]
    pages = [[2, 0]]
    caches = [evaluate(store, normal(3, 2, 4, 8), x[:, :, :5], x[None, :, :, 5], at, pages)[0] for x in (key, value)]
    segments = "{operandSegmentSizes = array<i32: 1, 1, 1, 1, 0, 1, 0>}"
    decode = f"ttnn.paged_scaled_dot_product_attention_decode(a, b, c, d, e) {segments} : 1x4x8xf32"
    np.testing.assert_allclose(one_op(decode, query[None, :, :, 5], *caches, pages, at), whole[:, :, 5], atol=1e-5)


def test_each_chip_of_a_mesh_has_its_own_values():
    split = "{{mapper_config = #ttnn.mesh_mapper_config<placements = [<replicate>, <shard, {}>]>}}"
    body = module(
        {"x": "4x6xf32", "w": "6x2xf32"},
        f"xs = ttnn.distribute_tensor(x) {split.format(1)} : 4x3xf32",
        f"ws = ttnn.distribute_tensor(w) {split.format(0)} : 3x2xf32",
        "part = ttnn.matmul(xs, ws) : 4x2xf32",
        "rows = ttnn.reduce_scatter(part) {cluster_axis = 1, scatter_dim = 0} : 2x2xf32",
        "y = ttnn.all_gather(rows) {cluster_axis = 1, all_gather_dim = 0} : 4x2xf32",
    )
    text = f'module attributes {{ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x2>]>}} {{\n{body}}}'
    np.testing.assert_allclose(evaluate(text, normal(4, 6), normal(6, 2))[0], normal(4, 6) @ normal(6, 2), atol=1e-5)
    assert comparison(text).accuracy.outputs[0].passed


def test_older_ttir_passes_the_destination_as_an_operand():
    text = module({"x": "2xf32"}, "out = ttir.empty() : 2xf32", "y = ttir.neg(x, out) : 2xf32")
    assert evaluate(text, [1.0, 2.0])[0].tolist() == [-1, -2]


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("ttnn.frobnicate(a) : 2xf32", "no host semantics"),
        ("ttnn.exp(a) {base = 2} : 2xf32", "attribute 'base'"),
        ("ttnn.exp(a) : 3xf32", r"computes the shape \[2\]"),
        ("ttnn.permute(a) : 2xf32", "not of a known form"),
        ("ttnn.embedding(a, a) : 2x2xf32", "the index 7"),
        ("ttnn.dropout(a) {prob = 0.5} : 2xf32", "random"),
    ],
)
def test_what_is_not_known_is_not_guessed(op, reason):
    with pytest.raises(NotComputable, match=reason):
        one_op(op, [0.0, 7.0])


@pytest.mark.parametrize("case", [c for c in (*one_chip.CASES, *older.ONE_CHIP) if c.name in SEMANTICS], ids=str)
def test_every_form_that_runs_on_the_mock_is_evaluated(case):
    reasons = [failure.message for failure in comparison(case.function("main", "1x1")).failures]
    assert not [reason for reason in reasons if "prepared" not in reason and "choices" not in reason]


@pytest.mark.parametrize(
    "case",
    [c for c in (*two_chips.COLLECTIVES, *two_chips.EXPERTS) if c.name in SEMANTICS and "65536" not in c.signature],
    ids=str,
)
def test_every_form_that_runs_on_two_chips_is_evaluated(case):
    reasons = [failure.message for failure in comparison(case.function("main", "1x2")).failures]
    assert not [reason for reason in reasons if "prepared" not in reason]


def test_a_weight_is_made_when_it_is_needed_and_freed_after():
    layers = [f"x{n + 1} = ttnn.matmul(x{n}, w{n}) : 4x4xf32" for n in range(50)]
    graph = dataflow(module({"x0": "4x4xf32", **{f"w{n}": "4x4xf32" for n in range(50)}}, *layers))
    live = Live(graph, graph.on_demand())
    most = 0
    for node in live:
        live.values.update(dict.fromkeys(node.outputs))
        most = max(most, len(live.values))
    assert most == 3
