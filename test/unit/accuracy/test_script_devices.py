"""Which device a standalone script takes."""

import os
import subprocess
import sys

import pytest

from support.builder import Builder, dram
from ttnn_validate import Options
from ttnn_validate.cli.main import main
from ttnn_validate.device.kernel_cache import toolchain_folders
from ttnn_validate.model.chips import BLACKHOLE
from ttnn_validate.scripts.graph_script import graph_script
from ttnn_validate.validation.inputs.graph import Graph

SHOW_DEVICE = "print(device.arch(), device.compute_with_storage_grid_size(), os.environ['TT_METAL_CACHE'])"


def addition(dtype):
    b = Builder()
    return b.returning(b.op("add", b.argument(dram(32, 32, dtype=dtype)), b.argument(dram(32, 32, dtype=dtype))))


def accuracy_script(folder, dtype="bf16"):
    (folder / "add.mlir").write_text(addition(dtype))
    assert main([str(folder / "add.mlir"), "--enable-golden", "--repro", str(folder)]) == 0
    return folder / "add_accuracy.py"


def simulators_script(folder):
    source = graph_script("add", Graph.of_text(addition("bf16")), Options(device="simulator"))
    (folder / "add.py").write_text(source)
    return folder / "add.py"


def run(script, *arguments, **variables):
    """In a folder that it must leave empty."""
    folder = script.parent / "empty"
    folder.mkdir(exist_ok=True)
    environment = {**os.environ, "TMPDIR": str(folder), **variables}
    command = [sys.executable, "-I", script, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr and "Warning" not in done.stderr
    assert os.listdir(folder) == []
    return done


def test_without_a_simulator_it_takes_the_mock_unless_one_is_asked_for(tmp_path):
    script = accuracy_script(tmp_path)
    done = run(script)
    assert done.returncode == 1 and "this is a mock device" in done.stderr and "--install-simulator" in done.stderr
    done = run(script, "--chip", "blackhole")
    assert done.returncode == 2 and "the simulator of Blackhole" in done.stderr
    done = run(script, TT_METAL_SIMULATOR="/no/libttsim_wh.so")
    assert done.returncode == 2 and "/no/libttsim_wh.so, which does not exist" in done.stderr


def test_the_script_of_a_simulators_run_never_takes_the_mock(tmp_path):
    done = run(simulators_script(tmp_path))
    assert done.returncode == 2 and "--install-simulator" in done.stderr


def test_it_finds_the_simulator_and_the_kernels_that_the_tool_compiled(simulator, tmp_path):
    script = accuracy_script(tmp_path)
    script.write_text(script.read_text().replace("open_device()\ntry:", f"open_device()\n{SHOW_DEVICE}\ntry:"))
    done = run(script, TT_METAL_NULL_KERNELS="1")
    assert done.returncode == 0 and "1 of 1 values pass" in done.stderr and "the simulator of Wormhole" in done.stderr
    _, built = toolchain_folders(simulator.sfpi, tmp_path)
    assert done.stdout.split()[:3] == ["Arch.WORMHOLE_B0", "8-8", str(built)]

    done = run(script, "--rel-rms", "1e-6")
    assert done.returncode == 1 and "its limit" not in done.stderr

    done = run(script, "--mock", TT_METAL_SIMULATOR=str(simulator.libraries[BLACKHOLE]))
    assert done.returncode == 1 and "this is a mock device" in done.stderr and str(built) not in done.stdout


def test_the_users_simulator_comes_first(simulator, tmp_path):
    done = run(simulators_script(tmp_path), TT_METAL_SIMULATOR=str(simulator.libraries[BLACKHOLE]))
    assert done.returncode == 0 and "the simulator of Blackhole" in done.stderr


@pytest.mark.simulator
def test_a_refusal_is_no_mismatch_and_the_other_chip_may_run_it(tmp_path):
    script = accuracy_script(tmp_path, "f32")
    done = run(script)
    assert done.returncode == 3 and "That is its limit" in done.stderr and "--chip blackhole" in done.stderr
    assert run(script, "--chip", "blackhole").returncode == 0
