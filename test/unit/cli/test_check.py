import json
import os
import pty
import subprocess
import sys

import pytest

from support.builder import dram
from support.faults import fault, one_op, passing
from support.places import COMMAND, EXAMPLES, run

TTIR = 'func.func @f() {\n  "ttir.relu"() : () -> ()\n  return\n}\n'
GRAPHS = {"pass": passing(), "fail": fault("blocks"), "incomplete": one_op("levitate", [dram(32, 32)]), "invalid": "{"}


@pytest.fixture
def folder(tmp_path):
    for verdict, text in GRAPHS.items():
        (tmp_path / f"{verdict}.mlir").write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [(["pass"], 0), (["pass", "incomplete"], 3), (["incomplete", "fail"], 1), (["invalid", "fail", "pass"], 2)],
)
def test_exit_status_and_results_in_the_order_given(folder, verdicts, status):
    done = run(*(f"./{verdict}.mlir" for verdict in verdicts), "--json", "-", cwd=folder)
    results = json.loads(done.stdout)["results"]
    assert done.returncode == status
    assert [(result["file"], result["verdict"]) for result in results] == [(f"./{v}.mlir", v) for v in verdicts]


def test_the_json_keeps_its_contract():
    document = json.loads(run("-", "--json", "-", input=fault("clash")).stdout)
    (result,) = document["results"]
    (finding,) = result["findings"]
    assert (document["format"], result["file"], result["accuracy"]) == (1, "-", None)
    expected = {"severity": "error", "kind": "cb_clash", "op": "ttnn.matmul", "loc": "bad", "location": 'loc("bad")'}
    assert finding.items() >= expected.items()
    assert finding["culprit"].items() >= {"op": "ttnn.neg", "loc": "culprit", "line": finding["line"] - 1}.items()
    assert finding["fixes"][0]["verified"] is True
    assert "clash with L1 buffers" in finding["message"] and "KiB" in finding["explanation"]


def test_the_diagnostic_leads_with_the_source_line_and_has_no_noise():
    done = run(EXAMPLES / "cb_clash.mlir")
    labels = [line.split()[0] for line in done.stdout.splitlines()[1:-1]]
    assert done.stdout.startswith("model.py:42:9: error: 'ttnn.matmul' at \"mlp.up_proj\": ")
    assert labels[:6] == ["cb_clash.mlir:13", "needs", "TT-NN:", "note:", "note:", "help:"]
    assert set(labels[6:]) == {"tt-mlir:", "tt-xla:", "note:", "help:"}
    assert (done.stderr, "\x1b" in done.stdout) == ("", False)


def test_colour_is_for_a_terminal_and_names_cannot_drive_it(tmp_path):
    (tmp_path / "a.mlir").write_text(fault("blocks").replace('loc("bad")', 'loc("\\1B[2J\\0Abad")'))
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([*COMMAND, tmp_path / "a.mlir"], stdout=theirs, env=environment)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "\x1b[1;31merror" in shown
    assert "\\x1b[2J\\nbad" in shown and "\x1b[2J" not in shown


def test_an_export_folder_gives_its_ttnn_dumps_and_a_table(tmp_path):
    dumps = tmp_path / "modèle 1" / "irs"
    dumps.mkdir(parents=True)
    for name, text in {
        "ttir_g0.mlir": TTIR,
        "ttnn_g0.mlir": GRAPHS["fail"],
        "ttnn_g1.mlir": passing(),
        "x.txt": "",
    }.items():
        (dumps / name).write_text(text)
    done = run("modèle 1", "--json", "out.json", cwd=tmp_path)
    document = json.loads((tmp_path / "out.json").read_text())
    assert [result["file"] for result in document["results"]] == [f"modèle 1/irs/ttnn_g{n}.mlir" for n in (0, 1)]
    assert document["skipped"] == [{"file": "modèle 1/irs/ttir_g0.mlir", "dialect": "TTIR"}]
    assert done.returncode == 1
    assert done.stdout.splitlines()[-2].split() == ["ttnn.matmul", "program_config", "1", "1"]


@pytest.mark.parametrize("files", [{}, {"a.mlir": TTIR}])
def test_a_folder_with_nothing_to_check_does_not_pass(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = run(tmp_path)
    assert (done.returncode, "holds no TTNN graph" in done.stderr) == (2, True)


def test_jobs_change_nothing_even_when_a_worker_dies(tmp_path):
    for name in ("stride", "clash", "l1_oom", "layout", "freed"):
        (tmp_path / f"{name}.mlir").write_text(fault(name))
    files = sorted(tmp_path.iterdir())
    alone = json.loads(run(*files, "--json", "-", "--no-cache", "--jobs", 1).stdout)["results"]
    together = json.loads(run(*files[::-1], "--json", "-", "--no-cache", "--jobs", 3).stdout)["results"]
    assert alone == together[::-1]


def test_fix_writes_the_module_and_lists_what_lowers_precision(tmp_path):
    done = run(EXAMPLES / "three_errors.mlir", "--fix", "new/fixed.mlir", "--repro", "repro", cwd=tmp_path)
    assert (done.returncode, "written with 3 changes; it validates" in done.stdout) == (1, True)
    (lossy,) = (line for line in done.stdout.splitlines() if line.endswith("; this lowers precision"))
    assert lossy.startswith("  three_errors.mlir:7: cast f32 to bf16 before it, and back after")
    assert 'three_errors.mlir:9: move "free" (ttnn.deallocate, line 8) after' in done.stdout
    assert run("new/fixed.mlir", "--strict", cwd=tmp_path).returncode == 0
    assert len(os.listdir(tmp_path / "repro")) == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "give a graph"),
        (("missing.mlir",), "missing.mlir: error: cannot read it: No such file"),
        (("invalid.mlir",), "invalid.mlir:1:1: error:"),
        (("fail.mlir", "--fix", "./fail.mlir"), "this is an input"),
        (("fail.mlir", "--json", "link.mlir"), "this is an input"),
        (("fail.mlir", "--json", "a", "--fix", "a"), "two outputs"),
        (("fail.mlir", "--json", "."), "it is a folder"),
        (("fail.mlir", "--repro", "pass.mlir"), "not a folder"),
        (("fail.mlir", "pass.mlir", "--fix", "a.mlir"), "takes one graph"),
        (("fail.mlir", "--board", "n1"), "choose from n150"),
        (("fail.mlir", "--cluster-desc", "none.yaml"), "none.yaml: cannot read it"),
        (("fail.mlir", "--handler", "nowhere:X"), "cannot load the handler"),
        (("fail.mlir", "--jobs", "0"), "at least 1"),
        (("fail.mlir", "--stri"), "unrecognized"),
    ],
)
def test_bad_usage_says_why_and_touches_nothing(folder, arguments, cause):
    (folder / "link.mlir").symlink_to("fail.mlir")
    before = {path: path.read_text() for path in folder.iterdir()}
    done = run(*arguments, cwd=folder)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert {path: path.read_text() for path in folder.iterdir()} == before


def test_a_handler_is_loaded_by_name(folder):
    done = run(folder / "fail.mlir", "--handler", "own_handler:TunedMatmul", cwd=EXAMPLES)
    assert "the tuner's config is stale [program_config]" in done.stdout


def test_list_ops_says_why_an_op_is_not_covered():
    rows = {line.split()[0]: line.split()[1:] for line in run("--list-ops").stdout.splitlines()}
    assert rows["op"] == ["covered", "values", "remark"]
    assert rows["ttnn.matmul"] == ["yes", "yes"]
    assert rows["ttnn.generic"][:2] == ["yes", "no"]
    assert rows["ttnn.deallocate"] == ["yes", "-"]
    assert rows["ttnn.adamw"][0] == "no" and len(rows["ttnn.adamw"]) > 1


@pytest.mark.parametrize("arguments", [["--help"], [EXAMPLES / "mlp.mlir"]], ids=["help", "cached"])
def test_quick_paths_import_nothing_heavy(arguments):
    run(*arguments)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "ttnn_validate" in imported
    assert not imported & {"ttnn", "iree", "numpy", "numba", "rich", "torch"}
