"""Random ops draw the same numbers in a graph and in its reference, and only there."""

from types import SimpleNamespace

import numpy as np
import pytest

from support.mesh import on_mesh
from support.numbers import comparison, module, set_up
from ttnn_validate import Options
from ttnn_validate.host.interpreter import run
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.model.errors import InputError
from ttnn_validate.model.failure import Kind
from ttnn_validate.model.scheduler import make_schedule
from ttnn_validate.validation.analyses.accuracy.embedding import binary_with_goldens


def drawn(text, *arrays):
    (inputs,) = set_up(text, inputs=list(arrays) or None).functions
    return run(inputs.graph, inputs.exact)


def noisy(dialect, first="", dropout="prob = 0.25, scale = 1.25, seed = 3", unused=()):
    return module(
        {"x": "32x32xf32"},
        *unused,
        f"a = {dialect}.rand() {{{first}}} : 32x32xf32",
        f"b = {dialect}.rand() : 32x32xf32",
        f"noise = {dialect}.subtract(a, b) : 32x32xf32",
        f"sum = {dialect}.add(x, noise) : 32x32xf32",
        f"y = {dialect}.dropout(sum) {{{dropout}}} : 32x32xf32",
    )


def test_a_graph_passes_against_its_reference_although_the_compiler_removed_a_draw():
    result = comparison(noisy("ttnn"), noisy("ttir", unused=["dead = ttir.rand() : 32x32xf32"]))
    assert not result.failures
    assert [output.golden for output in result.accuracy.outputs] == ["reference"]


@pytest.mark.parametrize(
    "mistake",
    [
        {"first": "high = 2.0"},
        {"first": "seed = 1"},
        {"dropout": "prob = 0.25, seed = 3"},
        {"dropout": "prob = 0.75, scale = 1.25, seed = 3"},
        {"dropout": "prob = 0.25, scale = 1.25"},
    ],
    ids=str,
)
def test_a_wrong_attribute_of_a_random_op_is_found(mistake):
    failures = comparison(noisy("ttnn", **mistake), noisy("ttir")).failures
    assert [failure.kind for failure in failures] == [Kind.GOLDEN_MISMATCH]


@pytest.mark.parametrize("sources", [{"golden": [np.zeros((32, 32))]}, {"for_device": True}])
def test_numbers_that_were_drawn_elsewhere_are_not_compared(sources):
    failures = comparison(noisy("ttnn"), **sources).failures
    assert {failure.kind for failure in failures} == {Kind.UNCHECKED}
    assert "its values are random" in failures[0].message


def test_rand_fills_its_range_and_repeats_only_for_a_seed():
    attributes = {"a": "low = -2.0, high = 6.0", "b": "low = -2.0, high = 6.0", "c": "seed = 5", "d": "seed = 5"}
    ops = [f"{name} = ttnn.rand() {{{text}}} : 10000xf32" for name, text in attributes.items()]
    a, b, c, d = drawn(module({}, *ops, returns=list(attributes)))
    np.testing.assert_allclose(np.histogram(a, 4, (-2, 6))[0], 2500, rtol=0.1)
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.05
    np.testing.assert_array_equal(c, d)


@pytest.mark.parametrize("per_device", [True, False])
def test_dropout_zeroes_its_share_and_scales_the_rest(per_device):
    attributes = f"prob = 0.25, scale = 2.0, use_per_device_seed = {str(per_device).lower()}"
    body = module({"x": "10000xf32"}, f"y = ttnn.dropout(x) {{{attributes}}} : 10000xf32")
    (result,) = drawn(on_mesh((1, 2), body), np.full(10000, 3.0))
    assert np.unique(np.asarray(result)).tolist() == [0, 6]
    assert float(np.mean(np.asarray(result) == 0)) == pytest.approx(0.25, abs=0.02)
    assert result.shape == ((1, 2, 10000) if per_device else (10000,))


@pytest.mark.parametrize(
    ("k", "p", "factor", "expected"),
    [
        (4, 1.0, 1.0, [0.1, 0.4, 0.2, 0.3]),
        (2, 1.0, 1.0, [0, 4 / 7, 0, 3 / 7]),
        (4, 0.75, 1.0, [0, 4 / 9, 2 / 9, 3 / 9]),
        (4, 1.0, 2.0, [1 / 30, 16 / 30, 4 / 30, 9 / 30]),
        (1, 1.0, 1.0, [0, 1, 0, 0]),
    ],
)
def test_sampling_follows_the_distribution_that_k_p_and_the_temperature_leave(k, p, factor, expected):
    rows = 10000
    types = {"x": f"{rows}x4xf32", "ids": f"{rows}x4xi32", "k": f"{rows}xi32", "p": f"{rows}xf32", "t": f"{rows}xf32"}
    text = module(types, f"y = ttnn.sampling(x, ids, k, p, t) : {rows}xi32")
    candidates = np.tile(np.log([0.1, 0.4, 0.2, 0.3]), (rows, 1)), np.tile([70, 71, 72, 73], (rows, 1))
    (tokens,) = drawn(text, *candidates, *(np.full(rows, value) for value in (k, p, factor)))
    np.testing.assert_allclose(np.bincount(tokens - 70, minlength=4) / rows, expected, atol=0.02)


def test_goldens_for_a_binary_or_a_script_do_not_rest_on_the_hosts_draw():
    """They end up beside a device, which draws other numbers."""
    options = Options(enable_golden=True)
    program = parse_program(noisy("ttnn"))
    graph = SimpleNamespace(program=program, schedule=make_schedule(program))
    with pytest.raises(InputError, match="its values are random"):
        binary_with_goldens(graph, options)
