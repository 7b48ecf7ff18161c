"""Goldens hold few copies of a weight, and only of the one that is in use."""

import tracemalloc

import numpy as np
import pytest

from support.numbers import comparison, config, dataflow, module, normal
from ttnn_validate.dialect.vocabulary import Compute
from ttnn_validate.golden.footprint import bytes_needed
from ttnn_validate.host.chip import patches
from ttnn_validate.host.chip.formats import BF16_BITS, fits_in, stored
from ttnn_validate.host.chip.matrix_unit import MatrixUnit
from ttnn_validate.model.types import DType

SIZE = 2048
WEIGHT_BYTES = 4 * SIZE * SIZE


def layers(count, element, fidelity):
    """As in compiler output, every weight is converted before the first is used."""
    arguments = {"x0": f"4x{SIZE}xbf16", **{f"w{n}": f"{SIZE}x{SIZE}xbf16" for n in range(count)}}
    conversions = [f"c{n} = ttnn.typecast(w{n}) : {SIZE}x{SIZE}x{element}" for n in range(count)]
    attributes = f"{{compute_config = {config(fidelity, fp32=True)}}}"
    products = [f"x{n + 1} = ttnn.matmul(x{n}, c{n}) {attributes} : 4x{SIZE}xbf16" for n in range(count)]
    return module(arguments, *conversions, *products)


@pytest.mark.parametrize(
    ("element", "fidelity", "copies"),
    [("bf16", "hifi4", 2), ("!ttcore.tile<32x32,bfp_bf8>", "hifi4", 2), ("!ttcore.tile<32x32,bfp_bf8>", "hifi3", 3)],
)
def test_the_peak_is_a_few_copies_of_one_weight_and_within_the_estimate(element, fidelity, copies):
    text = layers(4, element, fidelity)
    tracemalloc.start()
    try:
        (output,) = comparison(text).accuracy.outputs
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert output.bf16_alone
    assert peak < (copies + 0.5) * WEIGHT_BYTES
    assert peak < bytes_needed(dataflow(text)).with_plain < 4.5 * WEIGHT_BYTES


@pytest.mark.parametrize("dtype", [DType.BF16, DType.BFP8, DType.BFP4])
@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("order", ["C", "F"])
def test_patches_round_as_single_rows_do(dtype, on_device, order):
    x = np.array(np.random.default_rng(0).standard_normal((150, 1100), np.float32), order=order)
    x[3, 512:515] = [np.inf, np.nan, 0]
    assert x.size > 2 * patches.PATCH_SIZE
    with np.errstate(all="ignore"):
        in_pieces = [[stored(part, dtype, on_device) for part in np.split(row, [400, 800])] for row in x]
        np.testing.assert_array_equal(stored(x, dtype, on_device), [np.concatenate(row) for row in in_pieces])


def test_a_large_sum_broadcasts():
    unit = MatrixUnit(Compute(), result_is_float32=False)
    rows = normal(100, 1000)
    np.testing.assert_array_equal(unit.add(rows, rows[:1]), [unit.add(row, rows[0]) for row in rows])


def test_one_element_at_the_end_keeps_an_array_from_fitting():
    x = normal(100, 100)
    assert fits_in(x, BF16_BITS) and fits_in(x.T, BF16_BITS)
    x[-1, -1] = 1 + 2.0**-BF16_BITS
    assert not fits_in(x, BF16_BITS) and fits_in(x, BF16_BITS + 1)
