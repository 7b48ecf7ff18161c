"""Goldens on the command lines."""

import json
from pathlib import Path

import numpy as np
import pytest

from support.numbers import normal
from ttnn_validate.cli.main import main

EXAMPLES = Path(__file__).parents[3] / "examples" / "accuracy"
BUG, TTIR = str(EXAMPLES / "lowering_bug.mlir"), str(EXAMPLES / "attention_ttir.mlir")
TRANSLATE = ["translate", "--ttnn-to-flatbuffer", BUG, "-o", "model.ttnv"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_reports_say_where_the_numbers_came_from(capsys):
    assert main([BUG, "--enable-golden", "--seed", "4", "--json", "report.json"]) == 0
    said = capsys.readouterr().out
    assert "emulated values" in said and "random (seed 4); made-up inputs can hide a fault" in said
    accuracy = json.loads(Path("report.json").read_text())["results"][0]["accuracy"]
    assert (accuracy["values"], accuracy["random_inputs"], len(accuracy["ops"])) == ("emulated", 3, 3)
    assert 0.99 < accuracy["outputs"][0]["pcc"] < 1


def test_translation_embeds_the_references_outputs_and_ttrt_compares_with_them():
    assert main([*TRANSLATE, "--reference", TTIR]) == 0
    assert main(["run", "model.ttnv", "--use-graph-capture", "--enable-golden", "--save-artifacts"]) == 42
    results = json.loads(Path("ttrt-artifacts/model.ttnv/run/program_0/golden_results.json").read_text())
    pccs = {location.split('"')[1]: devices["0"]["actual_pcc"] for location, devices in results.items()}
    assert pccs["context"] < 0.9 < pccs["scores"]


def test_an_embedded_golden_of_an_op_is_used_with_the_embedded_inputs_only(check):
    inputs = [normal(32, 32, seed=seed) for seed in range(3)]
    np.savez("inputs.npz", *inputs)
    np.savez("golden.npz", scores=inputs[0] @ inputs[1].T)
    assert main([*TRANSLATE, "--inputs", "inputs.npz", "--golden", "golden.npz"]) == 0
    assert [finding.loc for finding in check("model.ttnv", enable_golden=True).findings] == ["scores"]
    other = check("model.ttnv", inputs=inputs[::-1], rel_rms=0.5, pcc=0.9)
    assert other.verdict == "pass" and "its own inputs" in other.notes[0]


def test_a_golden_that_fits_nothing_is_not_embedded(capsys):
    np.savez("golden.npz", score=np.zeros((32, 32)))
    assert main([*TRANSLATE, "--golden", "golden.npz"]) == 2
    assert "'score'" in capsys.readouterr().err and not Path("model.ttnv").exists()
