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
