"""Exports and folders through the command, and a batch that is stopped."""

import json
import shutil
import signal
import subprocess

import pytest

from support.faults import fault, passing
from support.places import COMMAND, EXAMPLES, run, with_default_sigint


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_an_export_is_compared_with_its_ttir_and_misses_no_graph(tmp_path):
    ttir = (EXAMPLES / "accuracy/attention_ttir.mlir").read_text()
    ttnn = (EXAMPLES / "accuracy/lowering_bug.mlir").read_text()
    write(tmp_path, {"m/irs/ttir_1.mlir": ttir, "m/irs/ttnn_2.mlir": ttnn, "m/irs/ttnn_runtime_3.mlir": ttnn})
    write(tmp_path, {"m/irs/ttir_4.mlir": ttir})
    assert run("m", cwd=tmp_path).returncode == 3
    done = run("m", "--enable-golden", "--json", "-", "--repro", "repro", cwd=tmp_path)
    results = json.loads(done.stdout)["results"]
    assert [(result["file"], result["verdict"]) for result in results] == [
        ("m/irs/ttir_4.mlir", "incomplete"),
        ("m/irs/ttnn_2.mlir", "fail"),
    ]
    assert "never reached TTNN" in done.stderr
    assert "keys" in (tmp_path / "repro/ttnn_2_accuracy.py").read_text()
    assert "this is an input" in run("m", "--json", "m/irs/ttir_1.mlir", cwd=tmp_path).stderr


def test_fix_mirrors_the_graphs_that_it_changes(tmp_path):
    write(tmp_path, {"zoo/a/g.mlir": fault("blocks"), "zoo/b/g.mlir": fault("freed"), "zoo/b/ok.mlir": passing()})
    assert run("zoo", "--fix", "fixed", cwd=tmp_path).returncode == 1
    written = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.glob("fixed/**/*.mlir"))
    assert written == ["fixed/a/g.mlir", "fixed/b/g.mlir"]
    assert run("fixed", cwd=tmp_path).returncode == 0
    assert "this is an input" in run("zoo", "--fix", "zoo", cwd=tmp_path).stderr


@pytest.mark.parametrize(("stop", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_batch_that_is_stopped_writes_what_it_has(tmp_path, stop, jobs):
    write(tmp_path, {"a.mlir": fault("blocks"), "b.mlir": passing(3000)})
    for number in range(30):
        shutil.copy(tmp_path / "b.mlir", tmp_path / f"c{number}.mlir")
    command = [*COMMAND, ".", "--no-cache", "--jobs", str(jobs), "--json", "out.json", "--junit", "out.xml"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=with_default_sigint, **pipes) as process:
        process.stdout.readline()
        process.send_signal(stop)
        _, errors = process.communicate()
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert (process.returncode, errors, len(results)) == (128 + stop, "", 32)
    assert (results[0]["verdict"], results[-1]["verdict"]) == ("fail", "incomplete")
    assert {result["verdict"] for result in results[1:]} <= {"pass", "incomplete"}
    assert "the graph was not checked" in (tmp_path / "out.xml").read_text()
