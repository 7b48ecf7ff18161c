import math

import numpy as np
import pytest
import torch

from ttnn_validate.testing import assert_with_pcc, calculate_accuracy, check_with_pcc, comp_pcc


def noisy(level=0.1):
    golden = torch.randn(40, 50)
    return golden, golden + level * torch.randn(40, 50)


def test_the_pcc_is_numpys():
    golden, actual = noisy()
    expected = np.corrcoef(golden.flatten(), actual.flatten())[0, 1]

    assert comp_pcc(golden, actual) == (True, pytest.approx(expected))
    assert comp_pcc(golden, actual, 0.999) == (False, pytest.approx(expected))


@pytest.mark.parametrize(
    ("golden", "actual", "passes"),
    [
        (torch.full((8,), 2.0), torch.full((8,), 3.0), False),
        (torch.full((8,), 1 / 3), torch.full((8,), 1 / 3).bfloat16(), True),
        (torch.tensor(1.0), torch.tensor(1.1), False),
        (torch.zeros(8), torch.zeros(8), True),
        (torch.zeros(8), torch.ones(8), False),
        (torch.arange(8.0), torch.ones(8), False),
        (torch.arange(8.0), torch.arange(8.0) * 5, True),
        (torch.arange(800), torch.arange(800).bfloat16().long(), True),
        (torch.tensor([True, False]), torch.tensor([1.0, 0.0], requires_grad=True), True),
        (torch.full((8,), math.nan), torch.full((8,), math.nan), True),
        (torch.tensor([1, 2, -math.inf]), torch.tensor([1, 2, -math.inf]), True),
        (torch.tensor([1.0, 2.0, 0.0]), torch.tensor([1, 2, math.nan]), False),
        ([1, 2, 3], np.array([1.0, 2.0, 3.0]), True),
    ],
)
def test_corner_cases(golden, actual, passes):
    assert comp_pcc(golden, actual)[0] is passes


def test_check_and_assert_agree():
    golden, close = noisy(0.01)
    score = comp_pcc(golden, close)[1]

    assert check_with_pcc(golden, close) == (True, str(score))
    assert assert_with_pcc(golden, close) == (True, score)
    assert not check_with_pcc(*noisy())[0]
    with pytest.raises(AssertionError, match=r"below 0\.999"):
        assert_with_pcc(*noisy())


def test_shapes_must_be_equal():
    x = torch.randn(4, 6)

    assert check_with_pcc(x, x.reshape(6, 4)) == (False, "the shape is [6, 4], and should be [4, 6]")
    with pytest.raises(AssertionError, match="the shape is"):
        assert_with_pcc(x, x[None])
    with pytest.raises(ValueError, match="24 elements"):
        comp_pcc(x, x[0])


def test_accuracy_is_the_mean_at_each_level():
    x = torch.randn(30)

    assert calculate_accuracy({"a": x, "b": [x, (x, x)], "c": None}, {"b": [x, (x, -x)], "a": x, "c": None}) == (
        pytest.approx(0.75)
    )
    for other, error in (([x, x], AssertionError), ({"a": x}, ValueError), ([None], ValueError)):
        with pytest.raises(error):
            calculate_accuracy([x], other)
    with pytest.raises(AssertionError, match="keys"):
        calculate_accuracy({"a": x}, {"b": x})
