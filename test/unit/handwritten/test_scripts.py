"""`ttnn-validate --python`"""

import json
import sqlite3
from contextlib import closing

import pytest

from support.faults import fault
from support.handwritten import PRELUDE
from support.places import EXAMPLES, run

MLP = EXAMPLES / "handwritten/mlp.py"
OPENING = PRELUDE + "device = ttnn.open_device(device_id=0)\nx = up(small(64, 64), device)\n"
FIRST_LINE = OPENING.count("\n") + 1


def result_of(*arguments, **settings):
    done = run("--json", "-", *arguments, **settings)
    (result,) = json.loads(done.stdout)["results"]
    assert done.returncode == {"pass": 0, "fail": 1, "invalid": 2, "incomplete": 3}[result["verdict"]]
    return result


def check_body(folder, body, *flags):
    (folder / "s.py").write_text(OPENING + body)
    return result_of("--python", "s.py", *flags, cwd=folder)


def test_a_sound_script_reads_its_values_and_each_call_s_loss_is_reported():
    result = result_of("--python", MLP, "--enable-golden")
    assert (result["verdict"], result["values"]["summary"]) == ("pass", "emulated: 3 calls by the chip model")
    losses = [row["alone"]["rel_rms"] for row in result["accuracy"]["ops"]]
    assert losses[1] == 0 < losses[0] < 0.05


def test_a_refusal_has_its_line_its_culprit_help_in_python_memory_and_a_reproducer(tmp_path):
    outputs = ("--repro", "repro", "--html", "page.html", "--visualizer", "views")
    result = result_of("--python", MLP, *outputs, "--", "--l1", cwd=tmp_path)
    (finding,) = result["findings"]
    assert (finding["kind"], finding["ir"].split("(")[0]) == ("l1_oom", "active = ttnn.relu")
    assert f"ttnn.matmul(), line {finding['line'] - 1}" in finding["notes"][0]
    assert "function returns" not in " ".join(finding["notes"])
    assert finding["fixes"][0]["summary"].startswith("`memory_config=ttnn.DRAM_MEMORY_CONFIG` at line")
    assert not any(fix["verified"] for fix in finding["fixes"])
    assert {"buffer": "l1", "size": 2 << 20, "step": finding["steps"][0]} in result["memory"]["peaks"]
    with closing(sqlite3.connect(tmp_path / "views/db.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM operations").fetchone()[0] > 3
    (script,) = (tmp_path / "repro").glob("*.py")
    assert result_of("--python", script)["findings"][0]["kind"] == "l1_oom"


@pytest.mark.parametrize(("name", "kind"), [("clash", "cb_clash"), ("stride", "crash"), ("freed", "use_after_free")])
def test_an_emitted_script_fails_as_its_graph_does(tmp_path, name, kind):
    run("-", "--emit-script", "s.py", "--fix-budget", 0, input=fault(name), cwd=tmp_path)
    (finding,) = result_of("--python", "s.py", cwd=tmp_path)["findings"]
    assert finding["kind"] == kind and finding["ir"].endswith(": bad")


def test_an_accuracy_script_gets_values(tmp_path):
    run(EXAMPLES / "mlp.mlir", "--enable-golden", "--repro", ".", cwd=tmp_path)
    result = result_of("--python", "mlp_accuracy.py", cwd=tmp_path)
    assert (result["verdict"], len(result["values"]["rows"]) > 1) == ("pass", True)


def test_with_kernels_the_simulator_computes_what_is_read(tmp_path, simulator):
    result = check_body(tmp_path, "assert np.array_equal(down(x + x), 2 * small(64, 64))", "--kernels")
    assert (result["verdict"], result["values"]["summary"]) == ("pass", "simulated: 1 call by the simulator")


@pytest.mark.parametrize(
    ("body", "verdict", "kind", "line"),
    [
        ("y = ttnn.i0(x)\nz = ttnn.neg(y)\nprint(repr(z))", "pass", None, None),
        ("y = ttnn.i0(x)\ntry: down(ttnn.neg(y))\nexcept Exception: pass", "incomplete", "unchecked", 0),
        ("pass\nassert not down(x).any()", "fail", "script_failed", 1),
        ("import os\nos._exit(4)", "fail", "script_failed", None),
        ("ttnn.begin_trace_capture(device)\ndown(x)", "fail", "trace_unsafe", None),
        ("ttnn.begin_trace_capture(device)\nttnn.exp(x)", "fail", "trace_unsafe", 1),
        ("import os\nos.kill(os.getpid(), 9)", "invalid", None, None),
    ],
    ids=["unread", "unknown", "assertion", "exit", "read in a trace", "cold trace", "killed"],
)
def test_how_a_script_ends(tmp_path, body, verdict, kind, line):
    result = check_body(tmp_path, body)
    assert (result["verdict"], [finding["kind"] for finding in result["findings"]]) == (verdict, [kind] if kind else [])
    assert line is None or result["findings"][0]["line"] == FIRST_LINE + line


def test_a_caught_refusal_is_a_note_and_what_is_not_read_is_not_computed(tmp_path):
    result = check_body(tmp_path, "try: x @ x[:32]\nexcept RuntimeError: ttnn.exp(x)")
    assert (result["verdict"], "values" in result) == ("pass", False)
    assert f"caught TT-NN's refusal of the ttnn.matmul on line {FIRST_LINE}" in result["notes"][0]


def test_a_call_that_is_too_long_is_a_hang_and_a_pause_of_the_script_is_not(tmp_path):
    body = "import time; time.sleep(2.5)\nttnn.relu.function = lambda x: time.sleep(60)\nttnn.relu(x)"
    (finding,) = check_body(tmp_path, body, "--op-timeout", 2)["findings"]
    assert (finding["kind"], finding["line"]) == ("hang", FIRST_LINE + 2)


def test_a_call_in_another_module_has_its_own_source_and_the_script_s_line(tmp_path):
    (tmp_path / "layers.py").write_text("def project(x):\n    return x @ x[:32]\n")
    (finding,) = check_body(tmp_path, "import layers\nlayers.project(x)")["findings"]
    assert (finding["source"]["file"], finding["source"]["line"], finding["line"]) == ("layers.py", 2, FIRST_LINE + 1)


def test_a_script_that_uses_no_device_does_not_pass(tmp_path):
    (tmp_path / "s.py").write_text("")
    assert result_of("--python", "s.py", cwd=tmp_path)["verdict"] == "incomplete"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("s.py",), "ttnn-validate --python s.py"),
        (("--python", "none.py"), "none.py: cannot read it"),
        (("--python", "s.py", "--fix", "out.mlir"), "for a compiled graph"),
        (("--python", "s.py", "--json", "s.py"), "this is an input"),
        (("--python", "s.py", "extra"), "follow --"),
    ],
)
def test_bad_usage_runs_nothing(tmp_path, arguments, cause):
    (tmp_path / "s.py").write_text("open('ran', 'w')")
    done = run(*arguments, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, (tmp_path / "ran").exists()) == (2, True, False)
