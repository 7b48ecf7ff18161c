import os
import subprocess
import sys

import pytest

from support.faults import fault, passing
from support.places import CORPUS, EXAMPLES, needs_corpus, run
from ttnn_validate import Options
from ttnn_validate.scripts.graph_script import graph_script
from ttnn_validate.scripts.reproducers import reproducer_files
from ttnn_validate.validation.inputs.graph import Graph


def run_script(source, folder):
    """Isolated, so that a script that needed this package's environment variables would fail."""
    assert "ttnn_validate" not in source
    (folder / "script.py").write_text(source)
    environment = {"PATH": os.environ["PATH"], "TMPDIR": str(folder)}
    return subprocess.run(
        [sys.executable, "-I", "script.py"], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("name", "ops", "symptom"),
    [
        ("clash", 1, "clash with L1 buffers"),
        ("fragmentation", 2, "largest free block"),
        ("l1_small", 7, "L1_SMALL buffer"),
        ("blocks", 1, "must be divisible by in0_block_w"),
        ("freed_view", 3, "not allocated any more"),
        ("shape", 1, "TT-NN returned [8, 160, 160, 64]"),
        ("stride", 1, "Floating point exception"),
    ],
)
def test_a_reproducer_and_its_script_fail_as_the_graph_does(check, tmp_path, name, ops, symptom):
    report = check(fault(name), repro=True, fix_budget=0)
    (_, module, _), (_, script, _) = reproducer_files("out", [(report, Options())])
    assert report.reproducers[0].op_count <= ops
    assert check(module, fix_budget=0).findings[0].kind == report.findings[0].kind
    done = run_script(script, tmp_path)
    assert done.returncode != 0
    assert symptom in done.stderr


@pytest.mark.parametrize(
    "graph",
    [
        EXAMPLES / "mlp.mlir",
        pytest.param(CORPUS / "models/mnist_O2.mlir", marks=needs_corpus),
        pytest.param(CORPUS / "boards/tp_mlp_n300.mlir", marks=needs_corpus),
        pytest.param(CORPUS / "boards/decoder_cpu_const_eval.mlir", marks=needs_corpus),
    ],
    ids=lambda path: path.stem,
)
def test_the_script_of_a_passing_graph_runs_and_leaves_nothing(graph, tmp_path):
    done = run_script(run(graph, "--emit-script", "-").stdout, tmp_path)
    assert (done.returncode, done.stdout, os.listdir(tmp_path)) == (0, "", ["script.py"]), done.stderr


def test_names_stay_text():
    hostile = 'loc("\\0Aimport this\\0D\\22\\22\\22 coding: utf-7")'
    script = graph_script("a\nimport this", Graph.of_text(passing().replace('loc("relu1")', hostile)), Options())
    assert "import this" in script
    assert "this" not in compile(script.encode(), "script", "exec").co_names
    assert not any(line.strip().startswith("import this") for line in script.splitlines())
