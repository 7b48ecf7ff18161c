"""An argument that is written in place is an output."""

import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

from support.builder import Builder, dram, l1
from support.numbers import comparison, module, normal
from ttnn_validate.validation.analyses.accuracy.embedding import binary_with_goldens
from ttnn_validate.validation.inputs.graph import Graph
from ttnn_validate.validation.options import Options

ARGUMENTS = {"cache": "1x1x65536x4xf32", "x": "1x1x1x4xf32", "at": "1xi32"}
INPUTS = [normal(1, 1, 65536, 4), normal(1, 1, 1, 4), np.array([5], np.int32)]
RESULT = "y = ttnn.neg(x) : 1x1x1x4xf32"
WRITE = "ttnn.update_cache(cache, x, at) @write"
REFERENCE = module(ARGUMENTS, WRITE.replace("ttnn", "ttir"), RESULT.replace("ttnn", "ttir"))
INTO_A_COPY = ("copy = ttnn.to_memory_config(cache) : 1x1x65536x4xf32", WRITE.replace("(cache", "(copy"))


def blames(*ops, **sources):
    found = comparison(module(ARGUMENTS, *ops, RESULT), inputs=INPUTS, **sources).accuracy.blames
    return [(blame.place.loc, str(blame.cause)) for blame in found]


@pytest.mark.parametrize(("reference", "golden"), [(None, "exact"), (REFERENCE, "reference")])
def test_it_comes_after_the_results(reference, golden):
    outputs = comparison(module(ARGUMENTS, WRITE, RESULT), reference, inputs=INPUTS).accuracy.outputs
    assert [(o.index, o.argument, o.golden, o.passed) for o in outputs] == [
        (0, None, golden, True),
        (1, 0, golden, True),
    ]


def test_one_that_the_reference_does_not_write_is_compared_with_exact_arithmetic():
    accuracy = comparison(module(ARGUMENTS, WRITE, RESULT), module(ARGUMENTS, RESULT), inputs=INPUTS).accuracy
    assert ([output.golden for output in accuracy.outputs], accuracy.blames) == (["reference", "exact"], ())


def test_a_lost_write_fails_however_long_the_cache():
    assert blames(reference=REFERENCE) == [("cache", "lowering")]


def test_a_write_into_a_copy_is_blamed():
    graph = module(ARGUMENTS, *INTO_A_COPY, RESULT)
    (blame,) = comparison(graph, REFERENCE, inputs=INPUTS).accuracy.blames
    assert (blame.place.loc, blame.details) == ("write", ("this op writes into a copy of it",))


def test_a_write_of_one_token_at_the_wrong_position_fails():
    elsewhere = ("other = ttnn.add(at, at) : 1xi32", WRITE.replace("at)", "other)"))
    assert blames(*elsewhere, reference=REFERENCE) == [("write", "lowering")]


def test_a_golden_can_be_given_for_it():
    expected = INPUTS[0].copy()
    expected[0, 0, 5] = INPUTS[1]
    assert blames(WRITE, golden={"updated_arg0": expected}) == []
    assert blames(golden={"updated_arg0": expected}) == [("cache", "lowering")]


def filled(through):
    g = Builder()
    cache = g.argument(dram(1, 2, 64, 32))
    x = g.argument(dram(1, 2, 32, 32))
    target = g.op("to_memory_config", cache, to=through) if through else cache
    g.op("fill_cache", target, x, to=[], batch_offset="0 : i32")
    return g.returning(g.op("neg", x))


@pytest.mark.parametrize(("through", "verdict"), [(dram(1, 2, 64, 32), "pass"), (l1(1, 2, 64, 32), "fail")])
def test_a_write_reaches_the_argument_through_a_view_and_not_through_a_copy(check, through, verdict):
    assert check(filled(through), reference=filled(None)).verdict == verdict


def test_it_is_embedded_in_a_binary(check):
    binary = binary_with_goldens(Graph.of_text(filled(None)), Options(enable_golden=True))
    report = check(binary, enable_golden=True)
    assert report.verdict == "pass"
    assert [(output.argument, output.golden) for output in report.accuracy.outputs] == [
        (None, "embedded"),
        (0, "embedded"),
    ]


def test_the_accuracy_script_saves_it_under_its_key(tmp_path):
    (tmp_path / "fill.mlir").write_text(filled(None))
    command = [sys.executable, "-m", "ttnn_validate", "fill.mlir", "--enable-golden", "--repro", "out"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    script = [sys.executable, "fill_accuracy.py", "--keep-going", "--save-reference", "saved.safetensors"]
    # On the mock every value is zero, so its checks fail.
    subprocess.run(script, cwd=tmp_path / "out", check=False, capture_output=True)
    assert set(load_file(tmp_path / "out" / "saved.safetensors")) == {"result0", "updated_arg0"}
