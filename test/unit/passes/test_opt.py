import gzip
import json
import os
from pathlib import Path

import pytest

from ttnn_validate.cli.opt.command import main
from ttnn_validate.model.errors import UsageError
from ttnn_validate.passes.compiler import Compiler
from ttnn_validate.passes.graph_capture import ValidateGraphCapture
from ttnn_validate.passes.manager import run_passes
from ttnn_validate.passes.plugin import answer

ROOT = Path(__file__).parents[3]
MODULE = (ROOT / "test/lit/pass/passing.mlir").read_text()


@pytest.fixture
def opt(tmp_path, capsysbinary, monkeypatch):
    """Runs on a file of these bytes, with no other ttmlir-opt on PATH."""
    monkeypatch.setenv("PATH", os.fspath(tmp_path))

    def run(data, *flags):
        (tmp_path / "in.mlir").write_bytes(data)
        status = main([os.fspath(tmp_path / "in.mlir"), *flags])
        out, err = capsysbinary.readouterr()
        return status, out, err.decode()

    return run


@pytest.mark.parametrize(
    "data",
    [
        MODULE.replace("\n", "\r\n", 5).encode(),
        MODULE.encode("utf-8-sig"),
        MODULE.encode("utf-16"),
        MODULE.rstrip().encode(),
        MODULE.replace("    return", "// -----\n    return").encode(),
    ],
)
def test_what_is_not_changed_keeps_its_bytes(opt, data):
    assert opt(data) == (0, data, "")


def test_gzip_and_logs_give_their_module(opt):
    assert opt(gzip.compress(MODULE.encode()))[1] == MODULE.encode()
    assert opt(f"noise\nMLIR Module ttnn:\n{MODULE}END OF MLIR MODULE\nnoise\n".encode())[1] == MODULE.encode()


@pytest.mark.parametrize("data", [b"", b"\0\xff", b"module {"])
def test_bad_input_is_named_and_nothing_is_written(opt, tmp_path, data):
    status, _, err = opt(data, "-o", os.fspath(tmp_path / "out.mlir"))
    assert status == 2 and "in.mlir" in err and "error: " in err
    assert not (tmp_path / "out.mlir").exists()


def test_the_input_is_never_written_over(opt, tmp_path):
    with pytest.raises(UsageError, match="this is an input"):
        opt(MODULE.encode(), "-o", os.fspath(tmp_path / "in.mlir"))


def test_a_mistyped_switch_is_not_silently_off(opt):
    _, _, err = opt(MODULE.encode(), "--ttir-to-ttnn-backend-pipeline=graph-capture-enabled=true")
    assert "warning: the module is TTNN already, so these options have no effect: graph-capture-enabled" in err


def test_an_interrupt_comes_out_of_the_pass_manager():
    class Interrupted:
        def validate_module(self, *_):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_passes("in.mlir", MODULE, [ValidateGraphCapture()], Interrupted())


def test_our_launchers_and_our_callers_are_not_the_compiler(tmp_path, monkeypatch):
    (tmp_path / "ttmlir-opt").symlink_to(ROOT / "tools/ttmlir-opt")
    stand_in = ROOT / "test/lit/Inputs/compiler/ttmlir-opt"
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, [ROOT / "tools", tmp_path, stand_in.parent])))
    assert Compiler.find() == Compiler(str(stand_in))
    monkeypatch.setenv("TTNN_VALIDATE_CALLED_BY", str(stand_in.resolve()))
    assert Compiler.find() is None


def test_the_plugin_is_told_of_what_cannot_be_checked():
    reply = json.loads(answer("1", [], b'"builtin.module"() ({\n^bb0:\n}) : () -> ()\n'))
    assert reply["failed"] and [found["severity"] for found in reply["diagnostics"]] == ["error"]
    with pytest.raises(UsageError, match="build it again"):
        answer("2", [], b"")
