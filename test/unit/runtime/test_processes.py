import os
import signal
import subprocess
import time

import psutil
import pytest

from support.builder import Builder, dram, i32s
from support.faults import fault, passing
from support.places import COMMAND, with_default_sigint
from ttnn_validate import DebugEnv
from ttnn_validate.device import environment, wheel
from ttnn_validate.device.builds import Build
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.target import DeviceOptions, choose_target
from ttnn_validate.device.wheel import ttnn_version
from ttnn_validate.model.errors import DeviceError
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.runtime.protocol import RunOptions
from ttnn_validate.runtime.worker.boot import simulators_lock
from ttnn_validate.validation.inputs.graph import Graph


def slow_graph():
    """Each shape needs a program of its own."""
    g = Builder()
    for width in range(1, 400):
        g.free(g.op("softmax", g.argument(dram(64, 32 * width)), dimension="1 : si32"))
    return g.returning()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_run_resumes_after_a_crash(check):
    g = Builder()
    pooled = g.max_pool2d(1, 64, 32, 0)
    report = check(g.returning(g.op("add", pooled, g.argument(dram(1, 1, 1024, 64, tiled=False)), at="later")))
    assert [(finding.loc, finding.kind) for finding in report.findings] == [("pool", "crash"), ("later", "broadcast")]
    assert "SIGFPE" in report.findings[0].message


def test_a_worker_that_stops_answering_is_a_hang_and_the_run_resumes():
    graph = Graph.of_text(slow_graph())
    frozen = []

    def freeze(step):
        if not frozen and graph.schedule.steps[step].op.name == "ttnn.softmax":
            frozen.append(psutil.Process(worker._process.pid).children()[0])
            frozen[0].suspend()

    with DebugEnv(use_graph_capture=True).applied(), Runtime() as runtime:
        worker, target = runtime.start(), choose_target(graph.program, DeviceKind.MOCK, DeviceOptions())
        outcome = runtime.submit(graph.binary, target, RunOptions(op_timeout=5), freeze)
    assert {failure.kind for failure in outcome.failures} == {"hang"}
    assert outcome.grid == (8, 8)
    assert is_gone(frozen[0])


def test_a_failed_op_leaves_the_allocator_as_it_was():
    g = Builder()
    padding = {"padding": i32s(0, 0, 0, 0, 2, 0, 2, 0), "use_multicore": "true", "value": "0.0 : f32"}
    source, left, right = (g.argument(type) for type in (dram(1, 4, 32, 32), dram(2048, 4096), dram(4096, 2048)))
    g.free(g.op("pad", source, to=dram(1, 4, 34, 34), **padding))
    g.free(g.matmul(left, right, blocks=(64, 8, 8)))
    graph = Graph.of_text(g.returning(g.op("pad", source, to=dram(1, 4, 34, 34), **padding)))
    with DebugEnv(use_graph_capture=True).applied(), Runtime() as runtime:
        target = choose_target(graph.program, DeviceKind.MOCK, DeviceOptions())
        before, overflow, after = runtime.submit(graph.binary, target, RunOptions()).failures
    assert "beyond max L1 size" in overflow.message
    assert before.pools == after.pools


@pytest.mark.parametrize(("stop", "jobs"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGKILL, 1)])
def test_it_listens_on_nothing_and_being_stopped_leaves_nothing_behind(tmp_path, stop, jobs):
    scratch, graphs = tmp_path / "tmp", [tmp_path / f"{number}.mlir" for number in range(2)]
    scratch.mkdir()
    for graph in graphs:
        graph.write_text(slow_graph())
    command = [*COMMAND, *graphs, "--no-cache", "--jobs", str(jobs), "--json", "out.json"]
    settings = {"cwd": tmp_path, "env": {**os.environ, "TMPDIR": str(scratch)}, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=with_default_sigint, **settings) as tool:
        wait_until(lambda: list(scratch.glob("*/kernels/*")))
        supervisors = psutil.Process(tool.pid).children()
        workers = [worker for supervisor in supervisors for worker in supervisor.children()]
        family = supervisors + workers
        assert workers and not any(worker.net_connections() for worker in workers)
        tool.send_signal(stop)
        assert tool.communicate()[1] == b""
    assert tool.returncode == (130 if stop is signal.SIGINT else -stop)
    wait_until(lambda: all(map(is_gone, family)) and not os.listdir(scratch))
    report = {"out.json"} if stop is signal.SIGINT else set()
    assert set(os.listdir(tmp_path)) == {"0.mlir", "1.mlir", "tmp", *report}


@pytest.mark.parametrize("is_wheel", [True, False])
def test_a_wheel_without_live_buffer_checks_is_refused(monkeypatch, tmp_path, is_wheel):
    monkeypatch.setattr(wheel, "current_build", lambda: Build("python", tmp_path / "ttnn", tmp_path, b""))
    if is_wheel:
        (tmp_path / "ttnn-0.74.0.dist-info").mkdir()
    else:
        monkeypatch.setattr("importlib.metadata.version", lambda name: "0.74.0")
    with pytest.raises(DeviceError, match=r"install 0\.77 or later"):
        ttnn_version()


def test_without_a_simulator_or_a_card_it_says_so(check):
    assert "TT_METAL_SIMULATOR" in check(passing(), device="simulator").error.message
    assert "no Tenstorrent device" in check(fault("clash"), device="silicon").error.message


@pytest.mark.parametrize(("tmpdir", "ample", "in_memory"), [("", 1, True), ("/tmp", 1, False), ("", 1 << 60, False)])
def test_a_mock_works_in_memory_if_that_has_room_and_the_user_names_no_folder(
    monkeypatch, tmp_path, tmpdir, ample, in_memory
):
    monkeypatch.setenv("TMPDIR", tmpdir)
    monkeypatch.setattr(environment, "_FOLDER_IN_MEMORY", str(tmp_path))
    monkeypatch.setattr(environment, "_AMPLE_BYTES", ample)
    with DebugEnv.for_device(DeviceKind.MOCK).applied(), Runtime() as runtime:
        runtime.start()
        assert len(os.listdir(tmp_path)) == in_memory
    assert not os.listdir(tmp_path)


def test_a_chore_is_done_once_and_only_when_the_worker_has_its_request():
    graph = Graph.of_text(passing())
    target = choose_target(graph.program, DeviceKind.MOCK, DeviceOptions())
    setups = []
    with DebugEnv.for_device(DeviceKind.MOCK).applied(), Runtime() as runtime:
        runtime.meanwhile(lambda: setups.append(runtime.start().setup))
        for _ in range(2):
            assert runtime.submit(graph.binary, target, RunOptions()).failures == ()
    assert setups == [target.setup]


@pytest.mark.simulator
def test_a_simulator_leaves_no_lock_of_its_own():
    graph = Graph.of_text(passing(ops=1))
    target = choose_target(graph.program, DeviceKind.SIMULATOR, DeviceOptions())
    with DebugEnv.for_device(DeviceKind.SIMULATOR).applied(), Runtime() as runtime:
        assert runtime.submit(graph.binary, target, RunOptions()).failures == ()
        (worker,) = psutil.Process(runtime.start()._process.pid).children()
        assert os.path.exists(simulators_lock(worker.pid))
    assert not os.path.exists(simulators_lock(worker.pid))
