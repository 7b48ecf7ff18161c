"""A fault of this tool or of the machine is never the graph's verdict."""

import json
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.builder import Builder, dram
from support.faults import fault, passing
from support.places import COMMAND, EXAMPLES, ROOT, run, with_default_sigint
from ttnn_validate import DebugEnv, Validator
from ttnn_validate.cli.main import main
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.target import DeviceOptions, choose_target
from ttnn_validate.handlers.kinds.cb_clash import BufferClash
from ttnn_validate.ir.editor import Editor
from ttnn_validate.model.bugs import RAISE_VARIABLE
from ttnn_validate.model.errors import DeviceError
from ttnn_validate.runtime import process as worker
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.runtime.protocol import Outcome, RunOptions
from ttnn_validate.validation.inputs.graph import Graph

MLP = EXAMPLES / "mlp.mlir"


def broken(*_, **__):
    raise RuntimeError("planted")


@pytest.fixture
def recording(monkeypatch):
    """As outside the tests."""
    monkeypatch.delenv(RAISE_VARIABLE)


@pytest.mark.parametrize("outcome", [Outcome(), Outcome(reusable=False), Outcome(steps_run=3)])
def test_a_pass_needs_proof_that_every_step_ran(monkeypatch, outcome):
    monkeypatch.setattr(worker.Worker, "run", lambda *_: outcome)
    with Validator() as validator:
        report = validator.validate(passing(), cache=False)
    assert report.verdict == "invalid"
    assert f"ran {outcome.steps_run} of 8 steps" in report.error.message


@pytest.mark.parametrize(
    ("owner", "method", "where"),
    [
        (BufferClash, "explain", "the handler BufferClash"),
        (BufferClash, "propose", "the handler BufferClash"),
        (BufferClash, "recognises", "the choice of a handler"),
        (Editor, "apply", "the editor"),
    ],
)
def test_a_bug_beside_a_real_refusal_is_recorded_and_raises_in_the_tests(check, monkeypatch, owner, method, where):
    monkeypatch.setattr(owner, method, broken)
    with pytest.raises(AssertionError, match="planted"):
        check(fault("clash"))
    monkeypatch.delenv(RAISE_VARIABLE)
    report = check(fault("clash"))
    assert "clash with L1 buffers" in report.findings[0].message
    assert {bug.where for bug in report.internal_errors} == {where}
    assert "in broken" in report.internal_errors[0].traceback
    assert any("a bug in ttnn-validate" in note for note in report.notes)


def test_a_bug_in_the_comparison_with_goldens_leaves_the_values_unchecked(check, monkeypatch, recording):
    monkeypatch.setattr("ttnn_validate.golden.comparison.Meter", broken)
    report = check(passing(), enable_golden=True)
    assert (report.verdict, len(report.internal_errors)) == ("incomplete", 1)


@pytest.mark.parametrize("target", ["validation.evaluation.target_for", "reports.json_report.json_result"])
def test_any_other_bug_exits_with_2_and_no_traceback(monkeypatch, recording, capsys, tmp_path, target):
    monkeypatch.setattr(f"ttnn_validate.{target}", broken)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr("ttnn_validate.cli.main.unwind_on_signals", lambda: None)
    assert main([str(MLP), "--no-cache", "--json", str(tmp_path / "out.json")]) == 2
    said = capsys.readouterr().err
    assert "a bug in ttnn-validate (RuntimeError: planted)" in said
    assert "Traceback" not in said


def with_a_planted_bug(tmp_path, statement, *flags):
    """Python runs `sitecustomize` in every process, and so in the worker."""
    (tmp_path / "sitecustomize.py").write_text(f"import ttnn_validate.runtime.worker.values as values\n{statement}\n")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "TMPDIR": str(tmp_path)}
    del environment[RAISE_VARIABLE]
    command = [*COMMAND, MLP, "--no-cache", "--json", "-", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("statement", "status", "where"),
    [
        ("values.Values.deallocate = lambda *_: 1 / 0", 3, "the executor"),
        ("values.Values.note_consumed = lambda *_: 1 / 0", 3, "the executor"),
        ("values.Values.__init__ = lambda *_: 1 / 0", 2, "the worker"),
    ],
)
def test_a_bug_in_the_worker_is_not_blamed_on_an_op(tmp_path, statement, status, where):
    done = with_a_planted_bug(tmp_path, statement)
    (result,) = json.loads(done.stdout)["results"]
    assert done.returncode == status
    assert {finding["kind"] for finding in result["findings"]} <= {"unchecked"}
    assert {bug["where"] for bug in result["internal_errors"]} == {where}
    assert "ZeroDivisionError" in result["internal_errors"][0]["traceback"]
    assert "Traceback" not in done.stderr


def test_debug_shows_the_traceback_and_keeps_the_worker_s_log(tmp_path):
    done = with_a_planted_bug(tmp_path, "values.Values.deallocate = lambda *_: 1 / 0", "--debug")
    (log,) = tmp_path.glob("ttnn-validate-*")
    assert "Traceback" in done.stderr
    assert str(log) in done.stderr
    assert "'ttnn.deallocate' on line" in log.read_text()


def many_programs():
    g = Builder()
    for width in range(1, 60):
        g.free(g.op("softmax", g.argument(dram(64, 32 * width)), dimension="1 : si32"))
    return Graph.of_text(g.returning())


def submit_while(disturb):
    graph = many_programs()
    with DebugEnv(use_graph_capture=True).applied(), Runtime() as runtime:
        target = choose_target(graph.program, DeviceKind.MOCK, DeviceOptions())
        return runtime.submit(graph.binary, target, RunOptions(), lambda _: disturb(runtime.start()))


def ttnn_process(running):
    return psutil.Process(running._process.pid).children()[0]


@pytest.mark.parametrize("killer", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_that_is_killed_from_outside_is_run_again(killer):
    killed = []

    def kill_once(running):
        if not killed:
            killed.append(ttnn_process(running))
            killed[0].send_signal(killer)

    assert submit_while(kill_once).failures == ()
    assert killed


def test_a_worker_that_is_always_killed_gives_no_verdict():
    with pytest.raises(DeviceError, match=r"SIGKILL .* from outside, 3 times"):
        submit_while(lambda running: ttnn_process(running).kill())


def limited(which, limit):
    return lambda: resource.setrlimit(which, (limit, limit))


def test_a_temporary_folder_that_cannot_be_written_to_gives_no_verdict():
    """Making a file system needs privileges, so the worker's kernel cache is taken away between two runs."""
    first, second = Graph.of_text(passing()), many_programs()
    with DebugEnv(use_graph_capture=True).applied(), Runtime() as runtime:
        target = choose_target(first.program, DeviceKind.MOCK, DeviceOptions())
        assert runtime.submit(first.binary, target, RunOptions()).failures == ()
        cache = runtime.start()._scratch / "kernels"
        cache.rename(cache.with_name("taken"))
        cache.write_text("")
        with pytest.raises(DeviceError, match="no verdict on the graph"):
            runtime.submit(second.binary, target, RunOptions())


@pytest.mark.parametrize("descriptors", [8, 10, 12])
def test_too_few_file_descriptors_leave_no_folder(tmp_path, descriptors):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    done = run(MLP, "--no-cache", env=environment, preexec_fn=limited(resource.RLIMIT_NOFILE, descriptors))
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("text", ["", "\n", "arch: ["])
def test_an_unusable_cluster_descriptor_is_one_line(tmp_path, text):
    (tmp_path / "cluster.yaml").write_text(text)
    done = run(MLP, "--cluster-desc", tmp_path / "cluster.yaml")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


INTERRUPTED_IMPORT = """
import os, signal, time
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.05)
except KeyboardInterrupt:
    raise ImportError("initialization failed")
from ttnn_validate.handlers.kinds.op_rejected import Rejected
"""


def test_ctrl_c_inside_an_import_is_not_turned_into_an_error(tmp_path):
    (tmp_path / "slow.py").write_text(INTERRUPTED_IMPORT)
    done = run(MLP, "--no-cache", "--handler", "slow:Rejected", cwd=tmp_path, preexec_fn=with_default_sigint)
    assert (done.returncode, done.stderr) == (130, "")


def test_ctrl_c_while_python_starts_gives_no_traceback(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os, signal\nos.kill(os.getpid(), signal.SIGINT)\n")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    command = [ROOT / "tools/ttnn-validate", MLP]
    done = subprocess.run(command, env=environment, capture_output=True, preexec_fn=with_default_sigint)
    assert (done.returncode, done.stderr) == (130, b"")


def test_threads_that_share_a_validator_get_their_own_verdicts():
    graphs = [passing(), fault("broadcast")] * 8
    with Validator() as validator, ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda graph: validator.validate(graph, cache=False).verdict, graphs))
    assert verdicts == ["pass", "fail"] * 8


FORKING = """
import os, sys
from ttnn_validate import Validator

good, bad = sys.argv[1:]
done, tell = os.pipe()
with Validator() as validator:
    assert validator.validate(good, cache=False).verdict == "pass"
    if not (child := os.fork()):
        verdicts = {validator.validate(bad, cache=False).verdict for _ in range(5)}
        validator.__exit__()
        # It outlives its parent's validator, with copies of all that the parent had open.
        os.read(done, 1)
        os._exit(verdicts != {"fail"})
    assert {validator.validate(good, cache=False).verdict for _ in range(20)} == {"pass"}
os.write(tell, b"!")
sys.exit(os.waitpid(child, 0)[1] != 0)
"""


def test_a_forked_child_has_a_worker_of_its_own():
    done = subprocess.run([sys.executable, "-c", FORKING, passing(), fault("broadcast")], timeout=300)
    assert done.returncode == 0
