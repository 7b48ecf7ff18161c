import json
import os
import signal
import socket
from dataclasses import replace

import pytest
from distributed import LocalCluster

from support.faults import fault, passing
from support.places import EXAMPLES, run
from ttnn_validate import Options
from ttnn_validate.device.boards import BOARDS, cluster_descriptor
from ttnn_validate.validation.cluster import validate_on_cluster
from ttnn_validate.validation.inputs.sources import Source
from ttnn_validate.validation.tasks import Task


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, worker_dashboard_address="127.0.0.1:0", **settings) as cluster:
        yield cluster


def test_a_batch_survives_a_worker_that_is_killed_midway(cluster, check):
    texts = [fault("clash"), passing(), "module {", fault("blocks")] * 4
    sources = [Source(f"nowhere/{number}.mlir", text.encode()) for number, text in enumerate(texts)]
    reports = validate_on_cluster(cluster.scheduler_address, [Task(source, Options(cache=False)) for source in sources])
    first = next(reports)
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
    expected = [replace(check(source.data), file=source.name) for source in sources]
    assert dict([first, *reports]) == dict(enumerate(expected))


def test_the_command_sends_contents_and_not_paths(cluster, tmp_path):
    (tmp_path / "graph.mlir").write_text(passing())
    (tmp_path / "own.yaml").write_text(cluster_descriptor(BOARDS["n150"], (8, 8)))
    flags = ("--scheduler", cluster.scheduler_address, "--cluster-desc", "own.yaml", "--json", "-")
    (result,) = json.loads(run("graph.mlir", *flags, cwd=tmp_path).stdout)["results"]
    assert (result["file"], result["verdict"], result["board"]) == ("graph.mlir", "pass", "custom")


def test_a_scheduler_that_does_not_answer_is_a_clear_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        for port in (reserved.getsockname()[1], "none"):
            done = run(EXAMPLES / "mlp.mlir", "--scheduler", f"tcp://127.0.0.1:{port}")
            assert (done.returncode, "cannot reach the Dask scheduler" in done.stderr) == (2, True)
