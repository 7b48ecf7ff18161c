"""No input is dropped from a folder or written over, and none ends in a traceback."""

import errno
import gzip
import json
import os
import resource
import shutil

import ml_dtypes
import numpy as np
import pytest

from support.faults import passing
from support.places import EXAMPLES, run
from ttnn_validate.golden.arrays import read_arrays
from ttnn_validate.model.errors import InputError
from ttnn_validate.validation.inputs.sources import find_sources


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "graphs").mkdir()
    (tmp_path / "graphs/good.mlir").write_text(passing())
    return tmp_path


def test_links_are_followed_and_what_cannot_be_read_is_reported(folder):
    graphs = folder / "graphs"
    (folder / "elsewhere").mkdir()
    (folder / "elsewhere/far.mlir").write_text(passing())
    (graphs / "linked").symlink_to("../elsewhere")
    (graphs / "loop").symlink_to(".")
    (graphs / "gone").symlink_to("nowhere")
    (graphs / "gone.mlir").symlink_to("nowhere")
    os.mkfifo(graphs / "pipe.mlir")
    done = run("graphs", "--json", "-", cwd=folder, timeout=120)
    assert done.returncode == 2
    assert {result["file"]: result["verdict"] for result in json.loads(done.stdout)["results"]} == {
        "graphs/good.mlir": "pass",
        "graphs/linked/far.mlir": "pass",
        "graphs/gone": "invalid",
        "graphs/gone.mlir": "invalid",
        "graphs/pipe.mlir": "invalid",
    }
    assert "this is a pipe" in run("read", "graphs", cwd=folder, timeout=120).stderr


def test_an_unreadable_folder_is_invalid(check, folder, monkeypatch):
    locked = folder / "graphs/locked"
    locked.mkdir()
    listdir = os.listdir

    # Permissions would not stop root, as whom tests often run.
    def refusing(path):
        if path == str(locked):
            raise PermissionError(errno.EACCES, "Permission denied")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", refusing)
    _, source = find_sources([str(folder / "graphs")])
    assert check(source).error.message == "cannot read this folder: Permission denied"


GRAPH = "graphs/good.mlir"
TRANSLATE = ["translate", "--ttnn-to-flatbuffer"]


@pytest.mark.parametrize(
    "command",
    [
        [GRAPH, "--inputs", "arrays", "--json", "arrays/arg0.npy"],
        [GRAPH, "--golden", "arrays", "--fix", "arrays/arg0.npy"],
        [*TRANSLATE, GRAPH, "--inputs", "arrays", "-o", "arrays/arg0.npy"],
        ["run", "--use-graph-capture", GRAPH, "--inputs", "arrays", "--result-file", "arrays/arg0.npy"],
        ["opt", "--ttnn-validate-graph-capture=inputs=arrays", GRAPH, "-o", "arrays/arg0.npy"],
        [GRAPH, "--handler", "mine:Mine", "--json", "mine.py"],
        ["-", "--json", GRAPH],
        ["opt", "-o", GRAPH],
        [*TRANSLATE, "-o", GRAPH],
        ["run", "--use-graph-capture", "-", "--result-file", GRAPH],
        ["run", "--use-graph-capture", "old/a.mlir/run/program_0/a.mlir", "--clean-artifacts", "--artifact-dir", "old"],
    ],
    ids=" ".join,
)
def test_an_input_is_never_written_over(folder, command):
    (folder / "arrays").mkdir()
    np.save(folder / "arrays/arg0.npy", np.zeros((64, 64), np.float32))
    (folder / "mine.py").write_text("from ttnn_validate.handlers import Handler\nclass Mine(Handler):\n  kind = 'x'\n")
    (folder / "old/a.mlir/run/program_0").mkdir(parents=True)
    shutil.copy(EXAMPLES / "mlp.mlir", folder / "old/a.mlir/run/program_0/a.mlir")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with open(folder / GRAPH) as graph:
        done = run(*command, cwd=folder, stdin=graph)
    assert (done.returncode, "this is an input" in done.stderr) == (2, True), done.stderr
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("command", [["-"], ["opt"], [*TRANSLATE, "-o", "x"], ["read", "-"]], ids=" ".join)
def test_a_closed_standard_input_is_named(tmp_path, command):
    done = run(*command, cwd=tmp_path, preexec_fn=lambda: os.close(0))
    assert (done.returncode, "standard input is closed" in done.stderr) == (2, True)


def test_a_file_that_does_not_fit_in_memory_is_invalid(tmp_path):
    (tmp_path / "big.mlir.gz").write_bytes(gzip.compress(b" " * 10**7) * 90)
    limit = 1200 << 20
    done = run("big.mlir.gz", cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert (done.returncode, done.stderr) == (2, "big.mlir.gz: error: there is not enough memory to read it\n")


def safetensors_file(path, dtype, data):
    entry = {"dtype": dtype, "shape": [2, 2]}
    first = {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}
    header = json.dumps({"a": first, "b": {**entry, "data_offsets": [1, 1 + len(data)]}}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + b"\x07" + data)
    return path


@pytest.mark.parametrize(("name", "dtype"), [("F8_E4M3", ml_dtypes.float8_e4m3fn), ("F8_E5M2", ml_dtypes.float8_e5m2)])
def test_float8_safetensors_are_read(tmp_path, name, dtype):
    values = [[1.5, -2.0], [0.25, 448.0]]
    path = safetensors_file(tmp_path / "x", name, np.array(values, dtype).tobytes())
    assert read_arrays(path).items[1].load().tolist() == values


def test_narrower_floats_are_refused_with_their_name(tmp_path):
    with pytest.raises(InputError, match="F4"):
        read_arrays(safetensors_file(tmp_path / "x", "F4", b"\0\0")).items[1].load()
