import os
import shutil
import subprocess
import sys

import pytest

from support.places import ROOT


@pytest.mark.parametrize(
    ("skip", "status", "label"),
    [
        ("pytest.importorskip('no_such_package')", 1, "UNEXPECTED SKIP"),
        ("pytest.skip('the corpus is absent', allow_module_level=True)", 0, "expected skip"),
    ],
)
def test_a_skip_is_listed_and_fails_the_run_unless_it_is_expected(tmp_path, skip, status, label):
    tests = tmp_path / "checkout/test"
    tests.mkdir(parents=True)
    shutil.copy(ROOT / "test/conftest.py", tests)
    (tests / "test_skipped.py").write_text(f"import pytest\n{skip}\n")
    (tests / "test_passing.py").write_text("def test_it():\n    assert True\n")
    done = subprocess.run([sys.executable, "-m", "pytest", "-n1"], cwd=tests, capture_output=True, text=True)
    assert done.returncode == status
    assert f"{label}: test_skipped.py" in done.stdout


_WITH_AND_WITHOUT = """
import pytest
from ttnn_validate.device.simulator import find_simulator
from ttnn_validate.model.errors import DeviceError

@pytest.mark.simulator
def test_marked():
    assert find_simulator().libraries

def test_unmarked():
    with pytest.raises(DeviceError):
        find_simulator()
"""


@pytest.mark.parametrize(
    ("installed", "required", "status", "summary"),
    [(True, "1", 0, "2 passed"), (False, "", 0, "1 passed, 1 skipped"), (False, "1", 1, "UNEXPECTED SKIP")],
)
def test_only_a_marked_test_sees_the_simulator(tmp_path, installed, required, status, summary):
    shutil.copy(ROOT / "test/conftest.py", tmp_path)
    (tmp_path / "test_both.py").write_text(_WITH_AND_WITHOUT)
    if installed:
        folder = tmp_path / "ttnn-validate/simulator"
        (folder / "sfpi/compiler/bin").mkdir(parents=True)
        (folder / "sfpi/compiler/bin/riscv-tt-elf-g++").touch(0o755)
        (folder / "libttsim_wh.so").touch()
    variables = {**os.environ, "XDG_DATA_HOME": str(tmp_path), "TTNN_VALIDATE_REQUIRE_SIMULATOR": required}
    command = [sys.executable, "-m", "pytest", "test_both.py"]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == status
    assert summary in done.stdout
