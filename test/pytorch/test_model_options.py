"""Each option of a model's check is honoured, or refused in words."""

import io
import json
import sys
from xml.etree import ElementTree

import pytest
import torch
from torch import nn

from ttnn_validate import Options
from ttnn_validate.model.errors import UsageError
from ttnn_validate.pytorch import describe
from ttnn_validate.reports import progress


def layer():
    return nn.Sequential(nn.Linear(32, 32)), torch.randn(4, 32)


def test_memory_is_shown_if_it_is_asked_for(check):
    assert "DRAM" not in describe(check(*layer()))
    assert "DRAM" in describe(check(*layer(), memory=True))


def test_each_kind_of_report_is_written(check, tmp_path):
    paths = {kind: tmp_path / f"report.{kind}" for kind in ("html", "json", "junit", "sarif")}

    report = check(*layer(), **paths)

    assert report.memory and report.accuracy
    assert "0/aten.linear" in paths["html"].read_text()
    assert '"pass"' in paths["json"].read_text()
    assert ElementTree.parse(paths["junit"]).find(".//testcase") is not None
    assert json.loads(paths["sarif"].read_text())["runs"][0]["results"] == []


def test_a_model_that_cannot_be_exported_replaces_the_last_report(check, tmp_path):
    path = tmp_path / "report.json"
    path.write_text("stale")

    check(nn.Linear(4, 4), torch.ones(3), json=path)

    assert "cannot export" in path.read_text()


def test_a_file_that_cannot_be_written_is_refused_before_the_model_runs(check, tmp_path):
    with pytest.raises(UsageError, match="it is a folder"):
        check(lambda x: pytest.fail("it ran"), torch.ones(3), html=tmp_path)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weight_fromat": "bfp8"}, "did you mean 'weight_format'"),
        ({"visualizer": "folder"}, "ttnn-validate --visualizer"),
        ({"fix": "fixed.mlir"}, "report.repair.text"),
        ({"enable_golden": False, "pcc": 0.5}, "'pcc' needs values"),
        ({"enable_golden": False, "accuracy_script": "model.py"}, "'accuracy_script' needs values"),
        ({"memory": True, "no_memory": True}, "not both"),
        ({"options": Options()}, "must be ModelOptions"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, words, check):
    with pytest.raises(UsageError, match=words):
        check(*layer(), **options)


def test_an_option_for_made_up_inputs_is_said_to_be_idle(check):
    assert "'seed' was not used" in describe(check(*layer(), seed=3))


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("wanted", [True, False])
def test_a_terminal_shows_progress(wanted, check, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Screen())
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")

    check(*layer(), progress=wanted)

    assert ("aten ops" in sys.stderr.getvalue()) is wanted
