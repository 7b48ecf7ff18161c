import json

import pytest

from support.faults import fault, passing
from support.places import EXAMPLES, run
from support.ttmlir_binary import ttnn_binary

TWO = passing()[:-2] + passing().partition("module {\n")[2].replace("@main", "@odd").replace("relu", "levitate")


def ttrt(folder, *arguments):
    done = run("run", *arguments, cwd=folder)
    return done.returncode, json.loads((folder / "run_results.json").read_text())


def test_a_translated_graph_runs_and_gives_ttrt_s_result_file(tmp_path):
    assert run("translate", "--ttnn-to-flatbuffer", EXAMPLES / "mlp.mlir", "-o", tmp_path / "mlp.ttnv").returncode == 0
    status, (entry,) = ttrt(tmp_path, "--use-graph-capture", "mlp.ttnv", "--loops", 2)
    assert (status, entry["file_path"], entry["result"], entry["exception"]) == (0, "mlp.ttnv", "pass", "")
    assert list(entry["program_results"]["program_index_0"]) == ["loop_0", "loop_1"]


def test_failures_and_bad_files_are_errors_and_the_rest_still_run(tmp_path):
    for name, data in {"a.ttnn": ttnn_binary(fault("clash")), "b.ttnn": b"", "c.ttnn": ttnn_binary(passing())}.items():
        (tmp_path / name).write_bytes(data)
    status, entries = ttrt(tmp_path, "--use-graph-capture", ".", "--log-file", "run.log")
    assert (status, [entry["result"] for entry in entries]) == (1, ["error", "error", "pass"])
    assert "'ttnn.matmul' at \"bad\"" in entries[0]["exception"]
    assert "[cb_clash]" in (tmp_path / "run.log").read_text()


@pytest.mark.parametrize(("index", "result"), [("0", "error"), ("1", "pass"), ("2", "error"), ("all", "error")])
def test_program_index_counts_as_the_binary_does(tmp_path, index, result):
    (tmp_path / "two.ttnn").write_bytes(ttnn_binary(TWO, [("odd", False), ("main", False)]))
    assert ttrt(tmp_path, "--use-graph-capture", "two.ttnn", "--program-index", index)[1][0]["result"] == result


def test_cleaning_artifacts_spares_what_is_not_ours(tmp_path):
    stale, own = tmp_path / "art/mlp.mlir/run/program_7/old.json", tmp_path / "art/notes.txt"
    stale.parent.mkdir(parents=True)
    stale.touch()
    own.touch()
    flags = ("--save-artifacts", "--clean-artifacts", "--artifact-dir", "art")
    ttrt(tmp_path, "--use-graph-capture", EXAMPLES / "mlp.mlir", *flags)
    assert (stale.exists(), own.exists()) == (False, True)
    assert (tmp_path / "art/mlp.mlir/run/program_0/report.json").exists()


def test_without_graph_capture_it_wants_a_card(tmp_path):
    status, (entry,) = ttrt(tmp_path, EXAMPLES / "mlp.mlir")
    assert (status, "no Tenstorrent device" in entry["exception"]) == (1, True)


def test_a_flag_that_means_nothing_here_is_refused_by_name(tmp_path):
    done = run("run", "x.ttnn", "--dump-kernels", cwd=tmp_path)
    assert (done.returncode, "--dump-kernels: tt-mlir's own ttrt" in done.stderr) == (2, True)


def test_read_shows_programs_inputs_outputs_and_mlir(tmp_path):
    (tmp_path / "a.ttnn").write_bytes(ttnn_binary(passing()))
    shown = run("read", tmp_path / "a.ttnn").stdout
    assert "program 0: @main (public, 6 ops)\n  input 0: 64x128xbf16 (tiled, interleaved in DRAM)\n  output 0:" in shown
    assert run("read", "--section", "mlir", tmp_path / "a.ttnn").stdout == passing()


def test_a_failed_translation_keeps_the_old_output(tmp_path):
    (tmp_path / "out.ttnv").write_text("old")
    done = run("translate", "--ttnn-to-flatbuffer", "-o", tmp_path / "out.ttnv", input="module {}")
    assert (done.returncode, "no TTNN ops" in done.stderr, (tmp_path / "out.ttnv").read_text()) == (2, True, "old")
