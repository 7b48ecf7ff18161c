"""`ttnn_python`: the worker runs in an environment that has TT-NN, and nothing of ours."""

import dataclasses
import importlib.util
import json
import os
import venv
from pathlib import Path

import msgspec
import pytest

from support.faults import fault
from support.places import EXAMPLES, run
from ttnn_validate import DebugEnv, validate
from ttnn_validate.device.target import simulator_setup
from ttnn_validate.model.failure import Failure, Kind
from ttnn_validate.runtime import RunOptions, plain_json
from ttnn_validate.runtime.protocol import Outcome, Request
from ttnn_validate.runtime.tensor_io import Elements, TensorIO

SITE_PACKAGES = Path(importlib.util.find_spec("ttnn").origin).parents[1]
ONLY_OURS = ("msgspec", "flatbuffers", "iree", "numba", "rich", "safetensors", "ttnn_validate")


def make_environment(folder, leave_out=()):
    """Returns its site-packages, which links to ours."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for entry in SITE_PACKAGES.iterdir():
        if not entry.name.startswith((*ONLY_OURS, *leave_out)) and entry.suffix != ".pth":
            (packages / entry.name).symlink_to(entry)
    return packages


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    make_environment(folder)
    return folder


def test_the_report_is_the_same_and_names_the_build(check, environment):
    ours = check(fault("clash"), memory=True)
    theirs = check(fault("clash"), memory=True, ttnn_python=environment / "bin/python")
    assert (ours.verdict, ours.ttnn_build) == ("fail", None)
    assert theirs == dataclasses.replace(ours, ttnn_build=str((SITE_PACKAGES / "ttnn").resolve()))


def test_a_checkout_of_tt_metal_serves_and_a_new_build_of_it_misses_the_cache(tmp_path):
    packages = make_environment(tmp_path / "environment", leave_out=("ttnn",))
    wheel = SITE_PACKAGES / "ttnn"
    checkout = tmp_path / "tt-metal"
    package = checkout / "ttnn/ttnn"
    package.mkdir(parents=True)
    for entry in wheel.iterdir():
        if entry.name in ("tt_metal", "runtime"):
            (checkout / entry.name).symlink_to(entry)
        elif entry.name == "ttnn":
            for sources in entry.iterdir():
                (checkout / "ttnn" / sources.name).symlink_to(sources)
        else:
            (package / entry.name).symlink_to(entry)
    (checkout / "ttnn/ttnn.libs").symlink_to(SITE_PACKAGES / "ttnn.libs")
    (packages / "ttnn.pth").write_text(str(checkout / "ttnn"))

    def is_run():
        done = run(EXAMPLES / "mlp.mlir", "--ttnn-python", tmp_path / "environment", "--debug", "--json", "-")
        (result,) = json.loads(done.stdout)["results"]
        assert (result["verdict"], result["ttnn_version"], result["ttnn_build"]) == ("pass", "unknown", str(package))
        return "is from the cache" not in done.stderr

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", os.fspath(tmp_path))
        assert [is_run(), is_run()] == [True, False]
        (checkout / "build/lib").mkdir(parents=True)
        (checkout / "build/lib/libnew.so").write_bytes(b"")
        assert is_run()


def test_a_python_that_cannot_serve_is_named(tmp_path):
    venv.create(tmp_path / "empty", symlinks=True)
    causes = {tmp_path / "empty": "has no ttnn", tmp_path / "none": "neither a Python", "/bin/true": "not a Python"}
    for python, cause in causes.items():
        done = run(EXAMPLES / "mlp.mlir", "--ttnn-python", python)
        assert (done.returncode, cause in done.stderr, str(python) in done.stderr) == (2, True, True)
    assert validate(EXAMPLES / "mlp.mlir", ttnn_python=tmp_path / "empty").verdict == "invalid"


def test_plain_json_carries_all_that_the_messages_hold():
    elements = Elements("uint8", (2,), b"\0\xff")
    options = RunOptions(functions=("f",), exchange=TensorIO(results={3: (elements,)}, wanted={4: (1, 2)}))
    failure = Failure(1, "dead", Kind.CRASH)
    request = Request(b"\x80", DebugEnv(use_simulator=True), simulator_setup("blackhole", None), options, (failure,))
    decoded = plain_json.decode(msgspec.json.encode(request), type=Request)
    assert (decoded, decoded.fatal[0].kind is Kind.CRASH) == (request, True)
    outcome = Outcome((failure,), readings={2: (elements,)})
    assert msgspec.json.decode(plain_json.encode(outcome), type=Outcome) == outcome


def test_its_worker_keeps_records_too(check, environment, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.fspath(tmp_path))
    graph = (EXAMPLES / "mlp.mlir").read_text()
    options = {"memory": True, "ttnn_python": environment}
    expected = check(graph, **options)
    assert validate(graph, memory=True).memory == expected.memory
    own_records = set(tmp_path.glob("ttnn-validate/ops/*/*"))
    assert [validate(graph + "\n" * count, **options) for count in range(2)] == [expected] * 2
    assert len(set(tmp_path.glob("ttnn-validate/ops/*/*"))) == 2 * len(own_records) > 0
