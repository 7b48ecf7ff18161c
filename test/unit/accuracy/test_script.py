"""The standalone accuracy script, run on the mock."""

import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from support.builder import Builder, dram
from support.numbers import normal
from ttnn_validate.cli.main import main
from ttnn_validate.golden.metrics import compare, describe
from ttnn_validate.host.ops.registry import SEMANTICS
from ttnn_validate.host.ops.unary import ACTIVATIONS
from ttnn_validate.scripts.accuracy.library import Library

EXAMPLES = Path(__file__).parents[3] / "examples" / "accuracy"
Q, K = normal(32, 32), normal(32, 32, seed=1)
WITHOUT_US = (
    "import runpy, sys; sys.modules.update(dict.fromkeys(['ttnn_validate', 'numba', 'torch', 'iree'])); "
    "sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
)


def run(script, *arguments):
    command = [sys.executable, "-c", WITHOUT_US, script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=script.parent.parent, timeout=120)


def errors(ran):
    return [line.split('"')[1] for line in ran.stderr.splitlines() if line.startswith("ERROR")]


@pytest.fixture(scope="module")
def script(tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("script")
    # Keys and values are tied, and not contiguous.
    np.savez(folder / "inputs.npz", Q, K.T, K.T)
    graphs = [EXAMPLES / "lowering_bug.mlir", "--reference", EXAMPLES / "attention_ttir.mlir"]
    assert main(list(map(str, [*graphs, "--inputs", folder / "inputs.npz", "--repro", folder / "out"]))) == 1
    return folder / "out" / "lowering_bug_accuracy.py"


def test_it_stops_at_the_first_value_that_fails(script):
    ran = run(script)
    assert (ran.returncode, errors(ran)) == (1, ["keys"])


def test_its_reference_half_gives_the_goldens(script, tmp_path):
    ran = run(script, "--keep-going", "--log-level", "error", "--save-reference", tmp_path / "out.safetensors")
    assert errors(ran) == ["keys", "context"] and "INFO" not in ran.stderr
    weights = np.exp(Q @ K)
    expected = weights / weights.sum(1, keepdims=True) @ K.T
    np.testing.assert_allclose(
        safetensors.numpy.load_file(tmp_path / "out.safetensors")["result0"], expected, atol=1e-4
    )


def test_tied_weights_are_stored_once(script):
    data = safetensors.numpy.load_file(script.with_suffix(".safetensors"))
    assert sorted(data) == ["arg0", "arg1"] and np.array_equal(data["arg1"], K.T)


def test_a_missing_data_file_is_named(script, tmp_path):
    alone = tmp_path / script.name
    alone.write_bytes(script.read_bytes())
    ran = run(alone)
    assert ran.returncode == 2 and "lowering_bug_accuracy.safetensors: it is missing" in ran.stderr
    assert "Traceback" not in ran.stderr


def test_it_passes_where_the_mocks_zeros_are_right_and_a_location_stays_text(tmp_path):
    b, name = Builder(), "it's {x}\"\nimport sys; sys.exit(7) #"
    (tmp_path / "zero.mlir").write_text(b.returning(b.op("relu", b.argument(dram(32, 32)), at=name)))
    assert (
        main([str(tmp_path / "zero.mlir"), "--enable-golden", "--init", "zeros", "--repro", str(tmp_path / "out")]) == 0
    )
    ran = run(tmp_path / "out" / "zero_accuracy.py")
    assert ran.returncode == 0 and "1 of 1 values pass" in ran.stderr


@pytest.mark.parametrize(
    ("force", "flags", "statements"),
    [
        (False, [], ["del t0"]),
        (True, [], ["ttnn.deallocate(t0, force=True)", "del t0"]),
        (True, ["--retain-inputs"], []),
    ],
)
def test_it_deallocates_as_the_runtime_does(tmp_path, force, flags, statements):
    b = Builder()
    x = b.argument(dram(32, 32))
    result = b.op("relu", x)
    b.free(x, force=force)
    (tmp_path / "free.mlir").write_text(b.returning(result))
    options = ["--enable-golden", "--init", "zeros", "--repro", str(tmp_path / "out"), *flags]
    assert main([str(tmp_path / "free.mlir"), *options]) == 0

    script = tmp_path / "out" / "free_accuracy.py"
    lines = map(str.strip, script.read_text().splitlines())
    assert [line for line in lines if line.startswith(("del t", "ttnn.deallocate"))] == statements
    assert run(script).returncode == 0


def test_all_semantics_fit_in_one_script():
    library = Library()
    for function in (compare, describe, *ACTIVATIONS.values(), *(entry.function for entry in SEMANTICS.values())):
        library.name(function)
    source = "\n".join(["from __future__ import annotations", *library.imports, *library.definitions])
    defined = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assert len(defined) == len(set(defined)) and "ttnn_validate" not in source
    undefined = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    assert subprocess.run(undefined, input=source, text=True, capture_output=True).returncode == 0
