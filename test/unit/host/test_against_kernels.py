"""The model against the errors that real kernels showed on ttsim, which `kernel_errors.json` records.

`python -m benchmarks.emulation --save test/unit/host/kernel_errors.json` writes that file.
"""

import json
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from support.places import ROOT
from ttnn_validate.golden.departure import agrees
from ttnn_validate.golden.metrics import compare
from ttnn_validate.model.chips import BLACKHOLE, WORMHOLE

RECORDED = json.loads(Path(__file__).with_name("kernel_errors.json").read_text())
DISAGREEING = {
    WORMHOLE: {"dit_rms_norm_unary_fused f32", "group_norm f32", "pad f32"},
    BLACKHOLE: {"layer_norm_pre_all_gather f32", "pad f32", "rms_norm_pre_all_gather f32"},
}
"""Faults of the kernels, which the model does not imitate, and two norms. The manual describes them."""


@pytest.fixture
def part(monkeypatch):
    """Imports a module of the benchmark."""
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.emulation.{name}")


def trial(part, name, arch):
    (case,) = (case for case in part("catalog").CASES if str(case) == name)
    return part("trial").Trial(case, arch)


def agrees_with(recorded, predicted):
    if not recorded:
        return not predicted.max_error
    return agrees(replace(predicted, rel_rms=recorded), predicted)


@pytest.mark.parametrize("arch", [WORMHOLE, BLACKHOLE])
def test_the_model_has_the_errors_of_the_kernels(part, arch):
    disagreeing = set()
    for name, errors in RECORDED[arch].items():
        run = trial(part, name, arch)
        scores = map(compare, run.on_the_host(emulated=True), run.on_the_host(emulated=False))
        if not all(agrees_with(error, score) for error, score in zip(errors, scores, strict=True)):
            disagreeing.add(name)
    assert disagreeing == DISAGREEING[arch]
    assert len(disagreeing) < 0.05 * len(RECORDED[arch])


def test_every_op_with_host_semantics_has_a_case_or_a_reason(part):
    reasons = part("catalog").ops_without_a_case()
    assert [name for name, reason in reasons.items() if not reason] == []


def test_cases_have_names_of_their_own(part):
    names = [str(case) for case in part("catalog").CASES]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("name", "factor", "outcome"),
    [
        ("abs bf16", 1, "EXACT"),
        ("abs f32", 1 + 2e-7, "NOISE"),
        ("abs f32", 1 + 1e-5, "FAR"),
        ("multiply bf16", 1, "INEXACT"),
        ("multiply bf16", 1.002, "CLOSE"),
        ("multiply bf16", 1.0005, "FAR"),
        ("multiply bf16", 1.005, "FAR"),
    ],
)
def test_verdicts(part, name, factor, outcome):
    """The exact result, times a factor, stands in for the kernel's."""
    run = trial(part, name, WORMHOLE)
    results = [result * np.float32(factor) for result in run.on_the_host(emulated=False)]
    assert part("verdict").judge(run, results).outcome.name == outcome


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks.emulation", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_the_benchmark_says_how_to_get_a_simulator():
    ran = benchmark("--ops", "abs")
    assert ran.returncode == 2
    assert "--install-simulator" in ran.stderr


@pytest.mark.simulator
def test_the_benchmark_measures_what_is_recorded(tmp_path):
    saved = tmp_path / "errors.json"
    ran = benchmark("--ops", "add", "--dtypes", "bf16", "--chips", "wormhole", "--cores", "1", "--save", saved)
    assert ran.returncode == 0, ran.stderr
    assert "the model agrees on 2 of the 2 cases that ran" in ran.stdout
    assert json.loads(saved.read_text())[WORMHOLE]["add bf16"] == RECORDED[WORMHOLE]["add bf16"]
