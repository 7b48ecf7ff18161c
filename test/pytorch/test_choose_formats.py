"""`choose_formats` on models."""

import json
from fnmatch import fnmatch

import pytest
import torch
from torch import nn

from ttnn_validate import UsageError, Validator, pytorch
from ttnn_validate.pytorch import describe


class Language(nn.Module):
    """The second block adds little to the stream, so it can have narrow weights. The head is tied."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(64, 64)
        self.blocks = nn.ModuleList(nn.Linear(64, 64, bias=False) for _ in range(2))
        self.head = nn.Linear(64, 64, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        x = self.embed(tokens)
        x = x + 4 * self.blocks[0](x)
        return self.head(x + 0.05 * self.blocks[1](x))


def text(seed):
    """A few words are far more common than the others."""
    return (torch.rand(128, generator=torch.Generator().manual_seed(seed)) ** 3 * 64).long()


@pytest.fixture(scope="module")
def choose(private_cache):
    with Validator() as validator:
        yield lambda model, inputs, **options: pytorch.choose_formats(model, inputs, validator=validator, **options)


@pytest.mark.filterwarnings("error:the (inputs|holdout)")
def test_the_file_passes_a_check_and_names_the_models_parameters(choose, check, tmp_path):
    model = Language()
    files = {"output": tmp_path / "formats.json", "mlir": tmp_path / "model.mlir"}

    report = choose(model, text(0), holdout=text(1), pcc=0.999, **files)

    choice = report.formats
    overrides = json.loads(files["output"].read_text())
    narrow = {"blocks.0.weight": "bfp_bf8", "blocks.1.weight": "bfp_bf4"}
    assert overrides == choice.overrides == {**narrow, "embed.weight": "bfp_bf8", "head.weight": "bfp_bf8"}
    names = [name for name, _ in model.named_parameters(remove_duplicate=False)]
    assert all(any(fnmatch(name, key) for name in names) for key in overrides)
    again = check(model, text(0), weight_format=files["output"], pcc=0.999)
    assert report.verdict == again.verdict == "pass"
    assert choice.chosen.pcc == again.accuracy.outputs[0].pcc
    assert choice.holdout.passed and choice.holdout.pcc != choice.chosen.pcc
    assert "bfp_bf4" in files["mlir"].read_text()
    assert "blocks.1.weight" in describe(report)


def test_the_uniform_figures_are_those_of_a_check_with_convolutions_too(choose, check):
    model = nn.Sequential(nn.Conv2d(16, 32, 3), nn.ReLU(), nn.Flatten(2), nn.Linear(36, 32))
    images = torch.randn(4, 16, 8, 8)

    with pytest.warns(UserWarning, match="'input_0' could be noise"):
        choice = choose(model, images).formats

    for run in choice.uniform:
        report = check(model, images, weight_format=run.name, fix_budget=0)
        assert (run.passed, run.pcc) == (report.verdict == "pass", report.accuracy.outputs[0].pcc)
    assert choice.chosen.bytes <= min(run.bytes for run in choice.uniform if run.passed)
    assert any("tt-xla gives convolutions no format" in note for note in choice.notes)


@pytest.mark.filterwarnings("ignore:the inputs")
def test_an_op_on_the_host_leaves_the_formats_unproven(choose):
    class Spectrum(nn.Sequential):
        def forward(self, x):
            return torch.lgamma(super().forward(x).abs() + 3)

    with pytest.warns(UserWarning, match="not proven"):
        report = choose(Spectrum(nn.Linear(32, 32)), torch.randn(32, 32))

    assert report.verdict == "incomplete"
    assert not report.formats.chosen.passed


def test_what_cannot_be_searched_is_refused(choose):
    x = torch.randn(32, 32)

    assert "no weight whose format can be chosen" in choose(nn.LayerNorm(32), x).error.message
    with pytest.raises(UsageError, match="weight_format cannot be set"):
        choose(nn.Linear(32, 32), x, weight_format="bfp8")
    with pytest.raises(UsageError, match="needs real weights"):
        choose(nn.Linear(32, 32, device="meta"), x.to("meta"))
