"""The main jobs, on the example of a few hundred ops."""

import re
import subprocess
import sys

import pytest

from support.places import EXAMPLES, run
from ttnn_validate.model.types import Buffer

TRANSFORMER = EXAMPLES / "transformer.mlir"
SOURCES = EXAMPLES / "transformer"


def generate(*arguments):
    command = [sys.executable, SOURCES / "generate.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def measured(check):
    return check(TRANSFORMER, memory=True, check_memory_leak=True)


@pytest.fixture(scope="module")
def long_prompt(check):
    return check(generate("--tokens", "8192"), fix=True)


def test_the_committed_graph_is_what_its_source_generates():
    assert generate() == TRANSFORMER.read_text()


def test_it_passes_without_a_warning_or_a_leak(check, measured):
    plain = check(TRANSFORMER)
    assert (plain.verdict, plain.findings) == ("pass", ())
    assert (measured.verdict, measured.findings) == ("pass", ())
    assert plain.op_count > 250


def test_the_weights_are_most_of_the_peak_of_dram(measured):
    signature = next(line for line in TRANSFORMER.read_text().splitlines() if "func.func" in line)
    matrices = re.findall(r"%arg\d+: tensor<(\d+)x(\d+)xbf16", signature)
    weight_bytes = sum(2 * int(rows) * int(columns) for rows, columns in matrices)
    (peak,) = [peak for peak in measured.memory.peaks if peak.buffer is Buffer.DRAM]
    peak_bytes = measured.memory.region(Buffer.DRAM).amount(peak.size)
    assert weight_bytes < peak_bytes < 1.5 * weight_bytes


def test_the_logits_and_every_cache_are_accurate(check):
    report = check(TRANSFORMER, enable_golden=True)
    assert report.verdict == "pass"
    assert len(report.accuracy.outputs) == 1 + 2 * 4
    assert all(0.999 < output.pcc < 1 for output in report.accuracy.outputs)


def test_a_long_prompt_gets_one_finding_for_all_layers(long_prompt):
    (finding,) = long_prompt.findings
    assert (long_prompt.verdict, finding.kind) == ("fail", "cb_clash")
    expected = [f"layers.{layer}.mlp.{name}" for layer in range(4) for name in ("gate_proj", "up_proj")]
    assert [place.loc for place in finding.places] == expected
    model_lines = (SOURCES / finding.source.file).read_text().splitlines()
    assert '"gate_proj"' in model_lines[finding.source.line - 1]


def test_the_long_prompt_is_repaired(check, long_prompt):
    assert long_prompt.repair.verdict == "pass"
    assert check(long_prompt.repair.text).verdict == "pass"


def test_its_script_makes_the_calls_and_runs(tmp_path):
    script = tmp_path / "script.py"
    assert run(TRANSFORMER, "--emit-script", script).returncode == 0
    assert script.read_text().count("ttnn.matmul(") == TRANSFORMER.read_text().count('"ttnn.matmul"')
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
