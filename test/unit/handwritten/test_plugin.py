"""`pytest --ttnn-validate`, on tests that are written here."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.handwritten import PRELUDE

OUTCOMES = """
import pytest

def test_sound(device):
    assert down(ttnn.neg(up(small(32, 32), device))).any()

def test_refused(device):
    ttnn.matmul(up(small(32, 64), device), up(small(32, 64), device))

def test_expects_a_refusal(device):
    with pytest.raises(RuntimeError):
        ttnn.matmul(up(small(32, 64), device), up(small(32, 64), device))

def test_crashes(device):
    ttnn.relu(ttnn.Tensor(small(32, 32)))

def test_unknown(device):
    assert not down(ttnn.i0(up(small(32, 32), device))).any()

def test_wrong(device):
    assert not down(ttnn.neg(up(small(32, 32), device))).any()

@pytest.mark.skip(reason="its own")
def test_skipped():
    pass

def test_without_a_device():
    pass
"""


def outcomes_of(folder, text, *flags):
    """By test, its outcome and what pytest says of it."""
    (folder / "test_inner.py").write_text(text)
    command = [sys.executable, "-m", "pytest", "-rs", "--junitxml", "out.xml", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "INTERNALERROR" not in done.stdout and done.stderr == ""
    outcomes = {}
    for case in ElementTree.parse(folder / "out.xml").iter("testcase"):
        outcomes[case.get("name")] = (case[0].tag, case[0].text) if len(case) else ("passed", "")
    return outcomes


def test_values_follow_ops_views_caches_traces_and_meshes(tmp_path):
    inner = Path(__file__).with_name("inner_values.txt").read_text()
    outcomes = outcomes_of(tmp_path, PRELUDE + inner, "--ttnn-validate", "--ttnn-board", "n300")
    assert len(outcomes) > 30
    assert {name: text for name, (outcome, text) in outcomes.items() if outcome != "passed"} == {}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plugin")


@pytest.fixture(scope="module")
def outcomes(folder):
    return outcomes_of(folder, PRELUDE + OUTCOMES, "--ttnn-validate", "--ttnn-json", "out.json")


@pytest.mark.parametrize(
    ("test", "outcome", "words"),
    [
        ("sound", "passed", ""),
        ("refused", "failure", "TT-NN: The width of the first tensor"),
        ("expects_a_refusal", "passed", ""),
        ("crashes", "failure", "[host_operand]"),
        ("unknown", "skipped", "ttnn.i0"),
        ("wrong", "failure", "AssertionError"),
        ("skipped", "skipped", "its own"),
        ("without_a_device", "passed", ""),
    ],
)
def test_each_outcome(outcomes, test, outcome, words):
    found, text = outcomes[f"test_{test}"]
    assert found == outcome and words in text


def test_the_report_has_each_test_that_used_the_device(outcomes, folder):
    results = json.loads((folder / "out.json").read_text())["results"]
    assert [result["verdict"] for result in results] == ["pass", "fail", "pass", "fail", "incomplete", "fail"]
    assert results[0]["file"] == "test_inner.py::test_sound"


def test_unless_asked_it_does_nothing(tmp_path):
    text = "import sys\ndef test_a():\n    assert 'ttnn' not in sys.modules\ndef test_b(device): pass\n"
    outcomes = outcomes_of(tmp_path, text)
    assert (outcomes["test_a"][0], outcomes["test_b"][0]) == ("passed", "error")
