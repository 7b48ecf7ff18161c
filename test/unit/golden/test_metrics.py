import json

import ml_dtypes
import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ttnn_validate.golden.metrics import compare, compare_indices
from ttnn_validate.model.accuracy import Score, Tolerance

NAN, INF = float("nan"), float("inf")


def normal(size=100_000, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def test_figures_are_numpys():
    golden = normal() + 3
    actual = golden + 0.05 * normal(seed=1)
    score, error = compare(actual, golden), actual - golden
    assert score.passed and not score.allclose
    assert score.pcc == pytest.approx(np.corrcoef(actual, golden)[0, 1], abs=1e-12)
    assert score.rel_rms == pytest.approx(np.linalg.norm(error) / np.linalg.norm(golden))
    assert score.max_error == np.abs(error).max()
    assert score.mean_error == pytest.approx(np.abs(error).mean())
    assert score.rms_error == pytest.approx(np.sqrt(np.mean(error**2)))
    assert score.cosine == pytest.approx(actual @ golden / np.linalg.norm(actual) / np.linalg.norm(golden))


def test_a_wrong_scale_fails_although_pcc_is_perfect():
    score = compare(1.2 * normal(), normal())
    assert score.pcc == pytest.approx(1) and not score.passed and "relative RMS" in score.remark


def test_rounding_a_nearly_constant_tensor_passes_although_pcc_is_low():
    golden = 2048 + 10 * normal(1000)
    score = compare(golden.astype(ml_dtypes.bfloat16), golden)
    assert score.pcc < 0.95 and score.passed and "nearly constant" in score.remark


def test_losing_the_signal_on_an_offset_fails_although_relative_rms_is_low():
    score = compare(100 + 3 * normal(seed=1), 100 + 3 * normal())
    assert score.rel_rms < 0.1 and not score.passed


def test_a_strict_pcc_is_not_excused():
    assert not compare(normal() + 0.005 * normal(seed=1), normal(), Tolerance(pcc=0.999999)).passed


@pytest.mark.parametrize(
    ("actual", "golden", "passed"),
    [
        (1.01, 1.0, True),
        ([2.0], [1.0], False),
        ([3.0, 3.01], [3.0, 3.0], True),
        ([4.0, 4.0], [3.0, 3.0], False),
        ([0.0, 0.0], [0.0, 0.0], True),
        ([1e-12, 0.0], [0.0, 0.0], True),
        ([0.1, 0.0], [0.0, 0.0], False),
        ([0.0, 0.0], [1.0, 2.0], False),
        ([], [], True),
        ([NAN, NAN], [NAN, NAN], True),
        ([NAN, NAN], [1.0, 2.0], False),
        ([NAN, 1.0, 2.0], [NAN, 1.0, 2.0], True),
        ([NAN, 2.0, 1.0], [NAN, 1.0, 2.0], False),
        ([1.0, NAN, 2.0], [NAN, 1.0, 2.0], False),
        ([-INF, 1.0], [-INF, 1.0], True),
        ([INF, 1.0], [-INF, 1.0], False),
        ([INF, 1.0], [NAN, 1.0], False),
        ([1e300, -1e300], [1.001e300, -1e300], True),
        ([1904, 0, 5000], [1900, 0, 5000], False),
        ([1904.0, 0.0, 5000.0], [1900, 0, 5000], False),
        ([2**62, 0], [2**62 + 1, 0], False),
        ([1.0, 0.0], [True, False], True),
        ([True] * 999 + [False], [True] * 1000, False),
    ],
)
def test_edge_cases(actual, golden, passed):
    score = compare(actual, golden)
    assert score.passed is passed
    assert passed or score.remark


def test_shapes_are_not_broadcast():
    with pytest.raises(ValueError, match=r"\[2, 1\].*\[2\]"):
        compare([[1.0], [2.0]], [1.0, 2.0])


def test_either_index_of_a_tie_is_right():
    values = np.array([[5.0, 1.0, 5.0], [1.0, 2.0, 1.99]])
    assert "ties" in compare_indices([2, 1], [0, 1], values).remark
    assert compare_indices([[2, 1]], [[0, 1]], values.T, axis=0).passed
    assert compare_indices([[2, 0], [1, 2]], [[0, 2], [1, 2]], values).passed
    assert not compare_indices([0, 2], [0, 1], values).passed
    assert compare_indices([0, 2], [0, 1], values, slack=0.05).passed
    assert not compare_indices([7, 1], [0, 1], values).passed


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(arrays(np.float64, 4, elements=st.floats()), arrays(np.float64, 4, elements=st.floats()))
def test_any_score_is_strict_json(actual, golden):
    score = compare(actual, golden)
    json.dumps(msgspec.to_builtins(score), allow_nan=False)
    assert msgspec.json.decode(msgspec.json.encode(score), type=Score) == score
    assert compare(golden.copy(), golden).passed
