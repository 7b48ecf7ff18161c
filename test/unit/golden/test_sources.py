"""Where inputs and goldens come from, and what is said when they do not fit."""

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from support.numbers import blamed, comparison, module, normal, set_up
from ttnn_validate.model.errors import InputError
from ttnn_validate.model.failure import Kind

X, W = normal(4, 8), normal(8, 2)
HIDDEN, OUTPUT = X @ W, np.tanh(X @ W)
LAYER = module(
    {"x": "4x8xbf16", "w": "8x2xbf16"}, "hidden = ttnn.matmul(x, w) : 4x2xbf16", "y = ttnn.tanh(hidden) : 4x2xbf16"
)


def arguments(text, **sources):
    (inputs,) = set_up(text, **sources).functions
    return [inputs.exact(value) for value in inputs.graph.arguments]


@pytest.mark.parametrize("keys", [("arg0", "arg1"), ("input_0", "input_1"), ("x", "w"), ("main/arg0", "arr_1"), (0, 1)])
def test_keys(keys):
    x, w = arguments(LAYER, inputs=dict(zip(keys, (X, W), strict=True)))
    assert np.array_equal(x, X) and np.array_equal(w, W)


@pytest.mark.parametrize("dtype", [np.float64, ml_dtypes.bfloat16])
@pytest.mark.parametrize("kind", ["npz", "safetensors", "folder"])
def test_files(tmp_path, kind, dtype):
    arrays, path = {"x": X.astype(dtype), "w": W.astype(dtype)}, tmp_path / f"inputs.{kind}"
    if kind == "folder":
        path.mkdir()
        for name, array in arrays.items():
            np.save(path / name, array)
    elif kind == "npz":
        np.savez(path, **arrays)
    else:
        safetensors.numpy.save_file(arrays, path)
    assert np.array_equal(arguments(LAYER, inputs=path)[1], W)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a .npz"),
        (b"PK\3\4 and no more", "not a zip file"),
        (b"\xff" * 8 + b"{}", "cannot read it"),
        (b"\x93NUMPY\1", "cannot read it"),
        ({"x": np.zeros((8, 4))}, r"'x' has the shape \[8, 4\], but argument 0 of @main has \[4, 8\]"),
        ({"x": np.full((4, 8), None)}, "x: cannot read it"),
        ({"x": np.full((4, 8), "text")}, "not real numbers"),
        ({"image": X}, "no key names an argument"),
    ],
)
def test_bad_inputs_are_refused_by_name(tmp_path, content, cause):
    path = tmp_path / "inputs.npz"
    if isinstance(content, dict):
        np.savez(path, **content)
    elif content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"inputs.npz.*{cause}"):
        comparison(LAYER, inputs=path)


def test_the_report_says_what_was_made_up_and_what_was_not_used():
    setup = set_up(LAYER, inputs={"x": X, "bias": X}, seed=3)
    assert setup.describe_inputs() == "the given arrays, and 1 of 2 random (seed 3)"
    assert setup.notes == ["in the given arrays, no argument is named by 1 key: 'bias'"]


def test_a_seed_decides_random_inputs():
    first, again, other = (arguments(LAYER, seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert (arguments(LAYER, init="ones")[0] == 1).all()


def test_random_inputs_respect_their_ops():
    types = {"ids": "64xi32", "table": "5x400xbf16", "w": "30x400xbf16", "variance": "30xbf16", "mask": "64x30xbf16"}
    text = module(
        types,
        "unsigned = ttnn.typecast(ids) : 64xui32",
        "x = ttnn.embedding(unsigned, table) : 64x400xbf16",
        "y = ttnn.matmul(x, w) {transpose_b = true} : 64x30xbf16",
        "epsilon = ttnn.full() {fill_value = 0.001} : 1xbf16",
        "padded = ttnn.add(variance, epsilon) : 30xbf16",
        "scale = ttnn.rsqrt(padded) : 30xbf16",
        "z = ttnn.where(mask, y, scale) : 64x30xbf16",
    )
    ids, _, weight, variance, mask = arguments(text)
    assert set(ids) == set(range(5))
    assert weight.std() == pytest.approx(400**-0.5, rel=0.05)
    assert variance.min() > 0
    assert set(mask.ravel()) == {0, 1}


@pytest.mark.parametrize("key", ["result0", "output_0", "y", 'loc("y")'])
def test_a_golden_for_the_output(key):
    (output,) = comparison(LAYER, inputs=[X, W], golden={key: OUTPUT}).accuracy.outputs
    assert (output.passed, output.golden) == (True, "given")
    assert blamed(LAYER, inputs=[X, W], golden={key: -OUTPUT}) == [("y", "lowering")]


def test_the_last_op_of_a_location_holds_its_value():
    ops = (
        "a = ttnn.neg(x) : 4x8xbf16 @layer",
        "b = ttnn.exp(a) : 4x8xbf16 @layer",
        "c = ttnn.reshape(b) : 32xbf16 @layer",
    )
    accuracy = comparison(module({"x": "4x8xbf16"}, *ops), inputs=[X], golden={"layer": np.exp(-X)}).accuracy
    assert not accuracy.blames
    assert [row.place.op for row in accuracy.ops if row.golden == "given"] == ["ttnn.exp"]


@pytest.mark.parametrize(
    ("golden", "message"), [({"hiden": HIDDEN}, "names no output"), ({"hidden": HIDDEN.T}, "has the shape [2, 4]")]
)
def test_a_golden_that_fits_nothing_is_reported(golden, message):
    (failure,) = comparison(LAYER, inputs=[X, W], golden=golden).failures
    assert failure.kind is Kind.GOLDEN_MISMATCH and message in failure.message


def test_a_reference_for_another_function_is_refused():
    with pytest.raises(InputError, match="it has 1 argument, and the TTNN function has 2"):
        set_up(LAYER, module({"x": "4x2xbf16"}, "y = ttir.tanh(x) : 4x2xbf16"))
