import ml_dtypes
import numpy as np
import pytest

from ttnn_validate.host.chip import approximate
from ttnn_validate.host.chip.formats import cut, round_away, round_even, stored
from ttnn_validate.host.ops import unary
from ttnn_validate.model.types import DType

VALUES = np.random.default_rng(0).standard_normal((64, 64), np.float32)


def block(*values):
    return np.array([*values, *[0] * (16 - len(values))], np.float32)


def test_bfloat16_is_that_of_ml_dtypes():
    values = np.concatenate([VALUES.ravel(), [1 + 2**-8, 1 + 3 * 2**-8, np.inf, -np.inf, np.nan, 3.4e38]], dtype="f4")
    np.testing.assert_array_equal(round_even(values), values.astype(ml_dtypes.bfloat16).astype(np.float32))


def test_three_ways_to_lose_a_tie():
    tie = np.float32([-(1 + 2**-8)])
    assert (round_even(tie), round_away(tie), cut(tie, 8)) == (-1, -(1 + 2**-7), -1)


@pytest.mark.parametrize(("dtype", "largest"), [(DType.BFP8, 1.984375), (DType.BFP4, 1.75)])
def test_a_block_clamps_and_its_exponent_does_not_grow(dtype, largest):
    assert stored(block(1.999), dtype)[0] == largest


def test_sixteen_neighbours_on_the_last_axis_share_an_exponent():
    values = np.full((2, 20), 0.3, np.float32)
    values[0, 0] = 100
    rounded = stored(values, DType.BFP8)
    assert not rounded[0, 1:16].any()
    np.testing.assert_allclose([*rounded[0, 16:], *rounded[1]], 0.3, rtol=0.01)


def test_the_host_sends_a_tie_to_even_and_the_device_away():
    values = block(1, 2.5 / 64)
    assert stored(values, DType.BFP8)[1] == 2 / 64
    assert stored(values, DType.BFP8, on_device=True)[1] == 3 / 64


def test_the_device_cuts_to_four_bits_so_values_shrink():
    gains = [np.sum(stored(VALUES, DType.BFP4, device) * VALUES) / np.sum(VALUES**2) for device in (False, True)]
    assert gains == pytest.approx([1, 0.87], abs=0.02)


def test_a_mask_survives_a_block_format():
    assert stored(block(-np.inf), DType.BFP8).tolist() == block(-np.inf).tolist()


@pytest.mark.parametrize(("name", "worst"), [("sigmoid", 0.119), ("gelu", 0.024)])
def test_worst_error_of_an_approximation(name, worst):
    x = np.linspace(-8, 8, 4097, dtype=np.float32)
    assert np.abs(getattr(approximate, name)(x) - getattr(unary, name)(x)).max() == pytest.approx(worst, abs=0.002)


def test_approximate_exp():
    x = np.linspace(-20, 20, 4097, dtype=np.float32)
    assert np.abs(approximate.exp(x) / np.exp(x) - 1).max() == pytest.approx(0.031, abs=0.003)
    assert approximate.exp(np.float32([-np.inf, 100])).tolist() == [0, np.inf]
