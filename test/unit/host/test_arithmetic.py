"""The emulation shows the errors that were measured on Tenstorrent's simulator, which are the figures here."""

import numpy as np
import pytest

from support.numbers import config, normal, one_op
from ttnn_validate.golden.metrics import compare
from ttnn_validate.host.chip.formats import round_even


def both(op, *arrays, dtype="bf16"):
    return [one_op(op, *arrays, dtype=dtype, emulated=emulated) for emulated in (True, False)]


def error(op, *arrays, dtype="bf16"):
    return compare(*both(op, *arrays, dtype=dtype)).rel_rms


def gain(op, *arrays):
    emulated, exact = both(op, *arrays)
    return np.sum(emulated * exact) / np.sum(exact * exact)


def matmul(depth, compute=None, result="bf16"):
    attributes = f"{{compute_config = {compute}}}" if compute else ""
    return f"ttnn.matmul(a, b) {attributes} : 32x32x{result}", normal(32, depth), normal(depth, 32)


@pytest.mark.parametrize(("fidelity", "expected"), [("lofi", 0.978), ("hifi2", 0.997), ("hifi4", 1)])
def test_low_fidelity_shrinks_a_product(fidelity, expected):
    assert gain(*matmul(256, config(fidelity, fp32=True))) == pytest.approx(expected, abs=0.002)


def test_a_long_bfloat16_sum_grows_unless_the_packer_adds_it():
    assert gain(*matmul(16384, config())) == pytest.approx(1.2, abs=0.04)
    assert error(*matmul(16384, config(l1=True))) == pytest.approx(0.02, rel=0.2)


def test_naming_the_default_fidelity_drops_the_other_defaults():
    assert error(*matmul(1024)) == pytest.approx(0.0079, rel=0.15)
    only_fidelity = "#ttnn.device_compute_kernel_config<math_fidelity = hifi2>"
    assert error(*matmul(1024, only_fidelity)) == pytest.approx(0.023, rel=0.15)


def test_a_block_float_result_is_rounded_after_every_block():
    assert error(*matmul(2048, config(), "!ttcore.tile<32x32,bfp_bf8>")) == pytest.approx(0.16, rel=0.3)


def test_float32_operands_are_cut():
    a, b = np.random.default_rng(0).standard_normal((2, 64, 64), np.float32)
    assert error("ttnn.matmul(a, b) : 64x64xf32", a, b, dtype="f32") == pytest.approx(0.0012, rel=0.2)


def test_the_constant_of_a_mean_is_cut():
    mean = one_op("ttnn.mean(a) {dim_arg = [1]} : 1xf32", np.ones((1, 768)), dtype="bf16", emulated=True)
    assert mean == pytest.approx(1 - 0.0039, abs=1e-4)


def test_softmax():
    x = normal(32, 256)
    softmax = "ttnn.softmax(a) {{dimension = 1, numericStable = {}}} : 32x256xbf16"
    assert error(softmax.format("true"), x) == pytest.approx(0.02, rel=0.2)
    assert error(softmax.format(f"true, compute_config = {config(fp32=True)}"), x) == pytest.approx(0.002, rel=0.2)
    assert not both(softmax.format("false"), round_even(x + 100))[0].any()


def test_layer_norm_loses_a_small_signal_on_a_large_offset():
    x = round_even(normal(32, 512) + 100)
    assert error("ttnn.layer_norm(a) : 32x512xbf16", x) == pytest.approx(0.039, rel=0.3)
    assert error(f"ttnn.layer_norm(a) {{compute_config = {config()}}} : 32x512xbf16", x) > 0.15


def test_a_sum_sends_ties_away_and_a_product_to_even():
    assert both("ttnn.add(a, b) : 1xbf16", [1.0], [2.0**-8])[0] == 1 + 2**-7
    assert both("ttnn.multiply(a, b) : 1xbf16", [1 + 2.0**-4], [1 + 2.0**-4])[0] == 1 + 2**-3


def test_an_approximate_activation_is_exact_only_in_exact_arithmetic():
    fused = "{activations = [#ttnn.unary_with_param<op_type = gelu, params = [1.0]>]}"
    emulated, exact = both(f"ttnn.add(a, b) {fused} : 1xbf16", [0.5], [0.0])
    assert (emulated[0], exact[0]) == pytest.approx((0.3365, 0.3457), abs=0.001)


def test_a_convolution_rounds_its_weights_as_its_config_says():
    geometry = "batch_size = 1, input_height = 8, input_width = 8, stride = [1, 1], padding = [1, 1]"
    conv = f"ttnn.conv2d(a, b) {{{geometry}, conv2d_config = #ttnn.conv2d_config<weights_dtype = DTYPE>}} : 64x32xbf16"
    x = normal(1, 1, 64, 32)
    weight = normal(32, 32, 3, 3)
    assert error(conv.replace("DTYPE", "bfp_bf4"), x, weight) == pytest.approx(0.13, rel=0.2)
    assert error(conv.replace("DTYPE", "bf16"), x, weight) < 0.015


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_conv3d_is_emulated_with_the_config_that_the_runtime_passes(dtype):
    """That is hifi4 with a float32 accumulator, whatever the operands. It is read from tt-mlir, not measured."""
    geometry = "batch_size = 1, input_depth = 3, input_height = 3, input_width = 3, stride = 1, padding = [0, 0, 0]"
    random = np.random.default_rng(0)
    x = random.standard_normal((1, 3, 3, 3, 32), np.float32)
    weight = random.standard_normal((32, 32, 3, 3, 3), np.float32)

    def emulated(attributes):
        op = f"ttnn.conv3d(a, b) {{{attributes}}} : 1x1x1x1x32x{dtype}"
        return one_op(op, x, weight, dtype=dtype, emulated=True)

    default = emulated(geometry)
    assert np.array_equal(default, emulated(f"{geometry}, compute_config = {config(fp32=True)}"))
    assert not np.array_equal(default, emulated(f"{geometry}, compute_config = {config(fp32=False)}"))


@pytest.mark.parametrize("rows", [32, 1 << 16])
def test_an_index_from_a_float32_matmul_loses_its_last_bit(rows):
    """Blackhole's simulator gives these values. The operands pass the ports whole."""
    pairs = np.resize(np.float32([[15, 17], [16, 17], [31, 17], [31, 18]]), (rows, 2))
    op = f"ttnn.matmul(a, b) {{compute_config = {config(fp32=True)}}} : {rows}x1xf32"
    emulated, exact = both(op, pairs, np.float32([[128], [1]]), dtype="f32")
    assert exact[-4:, 0].tolist() == [1937, 2065, 3985, 3986]
    assert emulated[-4:, 0].tolist() == [1937, 2066, 3986, 3986]


def test_a_float32_sum_is_exact_only_with_a_float32_accumulator():
    x = np.float32([[4901, 2503, 907]])
    total = "ttnn.sum(a) {{dim_arg = [1], compute_config = {}}} : 1xf32"
    assert both(total.format(config(fp32=True)), x, dtype="f32")[0] == 8311
    assert both(total.format(config(fp32=False)), x, dtype="f32")[0] != 8311
