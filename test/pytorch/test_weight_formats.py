"""`weight_format` by the names of weights."""

import json
import re
from collections import OrderedDict

import pytest
import torch
from torch import nn

from ttnn_validate import UsageError
from ttnn_validate.pytorch import ModelOptions


class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(32, 32)
        self.layers = nn.Sequential(nn.Linear(32, 32), nn.Linear(32, 32), nn.LayerNorm(32))
        self.mix = nn.Parameter(torch.randn(32, 32))
        self.head = nn.Linear(32, 32, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.layers(self.embed(tokens)) @ self.mix)


@pytest.fixture
def formats(check, tmp_path):
    """The format of the weight of each product of a `Stack`, in order, and the report's notes."""

    def run(weight_format):
        path = tmp_path / "model.mlir"
        report = check(Stack(), torch.arange(32), weight_format=weight_format, mlir=path, pcc=0.5, rel_rms=1)
        products = [line for line in path.read_text().splitlines() if re.search(r'"ttnn\.(linear|matmul)"', line)]
        found = [re.search(r"bfp_bf\d", line) for line in products]
        return [match[0] if match else "bf16" for match in found], "\n".join(report.notes)

    return run


def test_the_last_pattern_that_matches_counts_and_the_default_is_for_dot_weight(formats):
    found, notes = formats({"layers.1.weight": "bf16", "layers.*": "bfp4", "layers.0.*": "bf16", "default": "bfp_bf8"})

    assert found == ["bf16", "bfp_bf4", "bf16", "bfp_bf8"]
    assert "leaves 1 weight in bf16: 'mix'" in notes
    assert "lose most to bfp8 and bfp4 weights" in notes


@pytest.mark.parametrize("name", ["embed.weight", "head.weight"])
def test_a_tied_weight_answers_to_each_of_its_names(formats, tmp_path, name):
    path = tmp_path / "formats.json"
    path.write_text(json.dumps({name: "bfp_bf4"}))

    found, notes = formats(str(path))

    assert found == ["bf16", "bf16", "bf16", "bfp_bf4"]
    assert "in weight_format" not in notes


def test_a_weight_has_the_name_that_pytorch_gives_it(check):
    model = nn.Sequential(OrderedDict(fn=nn.Sequential(OrderedDict(self=nn.Linear(32, 32)))))

    report = check(model, torch.randn(32, 32), weight_format={"fn.self.weight": "bfp8"})

    assert any('lose most to bfp8 weights, by relative RMS: "fn.self/aten.linear"' in note for note in report.notes)


def test_patterns_that_do_nothing_are_said(formats):
    with pytest.warns(UserWarning, match=r"'model\.layers\.\*' matches no weight"):
        found, notes = formats({"model.layers.*": "bfp4", "layers.2.weight": "bfp4"})

    assert set(found) == {"bf16"}
    assert "'model.layers.*' matches no weight of the model; its weights have names such as 'layers.0.weight'" in notes
    assert "'layers.2.weight' had no effect" in notes


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("int8", "no weight format 'int8'"),
        (8, "no weight format 8"),
        ({"fc.weight": "fp8"}, "for 'fc.weight', there is no weight format 'fp8'"),
        ({0: "bf16"}, "the key 0"),
        ("missing.json", "missing.json: cannot read it"),
        (b"{", "it is not JSON"),
        (b"[]", "it must hold one object"),
    ],
)
def test_formats_that_make_no_sense_are_refused(tmp_path, given, cause):
    if isinstance(given, bytes):
        (tmp_path / "formats.json").write_bytes(given)
        given = tmp_path / "formats.json"

    with pytest.raises(UsageError, match=cause):
        ModelOptions(weight_format=given)


def test_a_layer_s_name_stands_for_its_weight(formats):
    assert formats({"layers.1": "bfp4"})[0] == ["bf16", "bfp_bf4", "bf16", "bf16"]


def test_the_fix_for_weights_that_are_too_narrow_is_a_format_for_each(check):
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 64)), torch.randn(32, 64)

    report = check(model, x, weight_format="bfp4", rel_rms=0.09, fix=True)

    assert (report.verdict, sorted(report.formats.overrides.values())) == ("fail", ["bfp_bf4", "bfp_bf8"])
    assert check(model, x, weight_format=report.formats.overrides, rel_rms=0.09).verdict == "pass"
