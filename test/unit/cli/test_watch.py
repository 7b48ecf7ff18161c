import json
import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.faults import fault, passing
from ttnn_validate.cli.main import main

_PATIENCE_SECONDS = 120


@contextmanager
def watching(folder, *arguments):
    """Gives a function that returns all that the next round prints."""
    command = [sys.executable, "-m", "ttnn_validate", "--watch", *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:

        def next_round():
            output = b""
            while not output.endswith(b"Ctrl-C ends it\n"):
                assert select.select([process.stdout], [], [], _PATIENCE_SECONDS)[0], output
                more = os.read(process.stdout.fileno(), 1 << 16)
                assert more, output
                output += more
            return output.decode()

        try:
            yield next_round
        finally:
            process.terminate()
        assert process.stdout.read() == b""
    # watchfiles takes any signal that comes while it waits for Ctrl-C.
    assert process.returncode in (128 + signal.SIGTERM, 128 + signal.SIGINT)


def put(path, text):
    """In one step, as a careful compiler does it."""
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def test_a_file_is_checked_again_each_time_that_it_changes(tmp_path):
    graph = tmp_path / "graph.mlir"
    put(graph, passing())
    with watching(tmp_path, "graph.mlir", "--json", "report.json") as next_round:
        assert "graph.mlir: pass" in next_round()
        put(graph, fault("l1_oom"))
        assert "l1_oom" in next_round()
        assert json.loads((tmp_path / "report.json").read_text())["results"][0]["verdict"] == "fail"
        put(graph, "module {")
        assert "error" in next_round()
        graph.unlink()
        assert "No such file" in next_round()
        put(graph, passing(ops=4))
        assert "graph.mlir: pass" in next_round()


def test_in_a_folder_only_what_has_changed_is_shown_and_the_report_has_all(tmp_path):
    put(tmp_path / "export/first.mlir", passing())
    with watching(tmp_path, "export", "--json", "export/report.json", "--no-cache") as next_round:
        assert "first.mlir: pass" in next_round()
        put(tmp_path / "export/deeper/second.mlir", passing(ops=2))
        output = next_round()
        assert "second.mlir: pass" in output
        assert "first.mlir: pass" not in output
        assert len(json.loads((tmp_path / "export/report.json").read_text())["results"]) == 2

        (tmp_path / "export").rename(tmp_path / "old")
        assert "error" in next_round()
        shutil.rmtree(tmp_path / "export")
        put(tmp_path / "new/third.mlir", passing())
        (tmp_path / "new").rename(tmp_path / "export")
        assert "third.mlir: pass" in next_round()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-"], "can be read again"),
        (["--python", "model.py"], "cannot be combined with --python"),
        ([".", "--fix", "repaired"], "which is watched"),
    ],
)
def test_what_cannot_be_watched_is_refused(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["--watch", *arguments]) == 2
    assert cause in capsys.readouterr().err
