"""The compiled product against the plain one that defines it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ttnn_validate
from support.numbers import normal
from ttnn_validate.host.chip.product import Summation, plain_product


@pytest.fixture(scope="module")
def fast_product(private_cache):
    from ttnn_validate.host.chip.kernel import fast_product

    return fast_product


def operand(*shape, seed=0):
    """Of so narrow a range that float32 adds eight products exactly, in any order."""
    values = normal(*shape, seed=seed)
    return np.where(np.abs(values) < 0.25, np.float32(0), values)


@pytest.mark.parametrize("passes", [1, 2, 3, 4])
@pytest.mark.parametrize(("chunk", "block"), [(32, 0), (32, 64), (16, 0)])
@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (5, 7, 70), (130, 200, 3), (140, 300, 260)])
def test_same_bits(fast_product, m, k, n, passes, chunk, block):
    arguments = operand(m, k), operand(k, n, seed=1), Summation(passes, chunk, block)
    np.testing.assert_array_equal(fast_product(*arguments), plain_product(*arguments))


def test_batches_views_and_a_start(fast_product):
    arguments = operand(2, 1, 9, 40), operand(3, 70, 40).swapaxes(1, 2), Summation(2), operand(2, 3, 9, 70)
    np.testing.assert_array_equal(fast_product(*arguments), plain_product(*arguments))


def test_extremes(fast_product):
    a = np.float32([[np.inf, 1], [np.nan, 1], [0, 0], [2.0**-100, 0], [2.0**120, 0]])
    result = fast_product(a, np.ones((2, 1), np.float32), Summation(1))
    np.testing.assert_array_equal(result[:, 0], a[:, 0])


def test_nothing_is_cached_beside_the_source(fast_product):
    assert not list(Path(ttnn_validate.__file__).parent.rglob("*.nb[ci]"))


def test_a_run_without_goldens_does_not_import_numba():
    example = Path(__file__).parents[3] / "examples" / "mlp.mlir"
    code = "import sys, ttnn_validate as t; print(t.validate(sys.argv[1], cache=False).verdict, 'numba' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code, os.fspath(example)], capture_output=True, text=True, check=True)
    assert ran.stdout == "pass False\n"
