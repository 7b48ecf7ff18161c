"""The accuracy script. The mock gives only zeros, so no test here sees a device's values pass."""

import subprocess
import sys

import pytest
import safetensors.torch
import torch
from torch import nn

from ttnn_validate.model.errors import UsageError

HOSTILE = 'a"""\nimport sys; sys.exit(9) #'


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.norm, self.head = nn.Embedding(50, 32), nn.LayerNorm(32), nn.Linear(32, 50, bias=False)
        self.head.weight = self.embed.weight
        self.conv = nn.Conv2d(8, 16, 3).to(memory_format=torch.channels_last)

    def forward(self, tokens, image):
        left, right = self.norm(self.embed(tokens)).split(16, -1)
        hidden = torch.cat([left.abs().lgamma(), right.flip(-1) + torch.arange(16)], -1)
        logits = self.head(hidden).masked_fill(tokens[..., None] > 40, torch.finfo().min)
        return logits, logits.argmax(-1), self.conv(image)


@pytest.fixture(scope="module")
def written(check, tmp_path_factory):
    model, inputs = Tied().eval(), (torch.randint(50, (2, 6)), torch.randn(1, 8, 6, 6))
    model.__name__, script = HOSTILE, tmp_path_factory.mktemp("script") / "tied.py"
    check(model, inputs, accuracy_script=script, weight_format="bfp8")
    return model, inputs, script


def run(script, *arguments):
    """Without our package."""
    code = "import runpy, sys; sys.modules['ttnn_validate'] = None; del sys.argv[0]; runpy.run_path(sys.argv[0])"
    return subprocess.run([sys.executable, "-c", code, script, *arguments], capture_output=True, text=True)


def test_each_aten_op_is_followed_by_its_calls_and_a_check(written):
    group = written[2].read_text().split("# norm/aten.layer_norm")[1].split("\n\n")[0]

    places = [
        group.index(part) for part in ("aten.layer_norm.default(", "ttnn.layer_norm(", "check('norm/aten.layer_norm'")
    ]
    assert places == sorted(places)


def test_the_data_holds_the_real_inputs_and_a_tied_weight_once(written):
    model, inputs, script = written

    data = safetensors.torch.load_file(script.with_suffix(".safetensors"))

    assert torch.equal(data["input_0"], inputs[0]) and torch.equal(data["conv.weight"], model.conv.weight)
    assert sum(tensor.shape == (50, 32) and torch.equal(tensor, model.head.weight) for tensor in data.values()) == 1


def test_it_stops_at_the_first_value_that_fails(written):
    done = run(written[2])

    errors = [line for line in done.stderr.splitlines() if line.startswith("ERROR")]
    assert done.returncode == 1 and "mock device" in done.stderr
    assert len(errors) == 1 and errors[0].startswith("ERROR embed/aten.embedding: PCC"), done.stderr


def test_all_its_calls_run_and_its_aten_ops_give_the_models_outputs(written, tmp_path):
    model, inputs, script = written

    done = run(script, "--keep-going", "--save-reference", tmp_path / "outputs.safetensors")

    assert f"of {script.read_text().count('    check(')} values pass" in done.stderr, done.stderr
    outputs = safetensors.torch.load_file(tmp_path / "outputs.safetensors")
    for index, expected in enumerate(model(*inputs)):
        torch.testing.assert_close(outputs[f"result{index}"], expected, check_dtype=False, rtol=0.005, atol=1e-5)


def test_a_script_that_cannot_be_written_is_refused(check, tmp_path):
    with pytest.raises(UsageError, match="two outputs"):
        check(torch.exp, torch.ones(4), accuracy_script=tmp_path / "both.safetensors")
    assert not list(tmp_path.iterdir())
