"""`check`: what its reports name, and how it takes models and inputs."""

import inspect
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType

import pytest
import torch
from torch import nn

from ttnn_validate import validate
from ttnn_validate.model.errors import UsageError
from ttnn_validate.pytorch import ModelOptions, describe
from ttnn_validate.pytorch.lowerings import registry
from ttnn_validate.pytorch.tensors import op


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(64, 128), nn.Linear(128, 64)

    def forward(self, x):
        hidden = torch.tanh(self.up(x))
        return x + self.down(hidden)


TANH_LINE = inspect.getsourcelines(Block.forward)[1] + 1


def blocks():
    return nn.Sequential(Block(), Block()).eval(), torch.randn(8, 64)


def plant(monkeypatch, **lowerings):
    monkeypatch.setattr(registry, "LOWERINGS", MappingProxyType({**registry.LOWERINGS, **lowerings}))


def test_every_aten_op_is_compared_under_its_module_path(check):
    report = check(*blocks())

    assert (report.file, report.verdict, report.accuracy.values) == ("Sequential", "pass", "emulated")
    ops = ("{}.up/aten.linear", "{}/aten.tanh", "{}.down/aten.linear", "{}/aten.add.Tensor")
    compared = [row.place.loc for row in report.accuracy.ops if row.golden == "given"]
    assert compared == [name.format(block) for block in range(2) for name in ops]
    assert 0.999 < report.accuracy.outputs[0].pcc < 1
    assert report.accuracy.random_inputs == 0


def test_a_wrong_lowering_is_blamed_on_its_aten_op(check, monkeypatch):
    plant(monkeypatch, tanh=lambda call, x: op("sigmoid", x))

    report = check(*blocks())

    (finding,) = report.findings
    assert (report.verdict, finding.kind) == ("fail", "golden_mismatch")
    assert (finding.op, finding.loc) == ("ttnn.sigmoid", "0/aten.tanh")
    assert (finding.source.file, finding.source.line) == (__file__, TANH_LINE)
    assert report.accuracy.blames[0].cause == "lowering"


def test_a_wrong_lowering_inside_a_decomposition_is_blamed_on_the_op_that_the_model_calls(check, monkeypatch):
    plant(monkeypatch, _softmax=lambda call, x, *_: op("exp", x))

    def attend(q):
        return nn.functional.scaled_dot_product_attention(q, q, q).relu()

    report = check(attend, torch.randn(1, 2, 8, 32), fused_attention=False)

    assert [finding.loc for finding in report.findings] == ["aten.scaled_dot_product_attention"]


def test_what_ttnn_refuses_names_both_ops(check):
    report = check(nn.Sequential(nn.ReLU(), nn.MaxPool2d(2, dilation=200)), torch.randn(1, 32, 202, 202))

    (finding,) = report.findings
    assert (report.verdict, finding.kind) == ("fail", "cb_overflow")
    assert (finding.op, finding.loc) == ("ttnn.max_pool2d", "1/aten.max_pool2d")


def test_an_op_without_a_lowering_stays_on_the_host_and_is_unchecked(check):
    report = check(lambda x: x.exp().lgamma().lgamma().neg(), torch.rand(4, 32) + 2)

    (finding,) = report.findings
    assert (report.verdict, finding.kind, finding.op) == ("incomplete", "unchecked", "aten.lgamma")
    assert [place.loc for place in finding.places] == ["aten.lgamma", "aten.lgamma:2"]
    assert [row.place.loc for row in report.accuracy.ops if row.golden == "given"] == ["aten.exp", "aten.neg"]
    assert "2 ops not checked" in describe(report)


@pytest.mark.parametrize(
    "function",
    [
        torch.lgamma,
        lambda x: nn.functional.dropout(x, 0.5),
        lambda x: x + torch.rand(4, 32),
        lambda x: torch.fft.rfft(x).abs(),
        lambda x: x[x > 0.5],
        lambda x: x * x.sum().item(),
        lambda x: (x * 999).byte(),
        lambda x: x.view(torch.int32) + 1,
        lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)),
    ],
)
def test_what_the_device_cannot_do_never_passes(function, check):
    report = check(function, torch.rand(4, 32))

    assert report.verdict == "incomplete", describe(report)


def test_a_fault_in_a_lowering_is_not_blamed_on_the_model(check, monkeypatch):
    plant(monkeypatch, tanh=lambda call, x: x.shape[9])

    report = check(*blocks())

    assert report.verdict == "incomplete" and "IndexError" in report.findings[0].message


def test_ops_decompose_where_pytorchs_test_utilities_have_locked_its_flags(check, monkeypatch):
    monkeypatch.setattr(torch.backends, "__allow_nonbracketed_mutation_flag", False)

    assert check(lambda x: x.softmax(-1), torch.rand(4, 32)).verdict == "pass"
    assert torch.backends.mkldnn.enabled


def test_strict_makes_an_op_on_the_host_an_error(check):
    assert check(torch.lgamma, torch.rand(4, 32), strict=True).verdict == "fail"


def test_narrow_weights_name_the_layer_that_loses_most(check):
    model, x = blocks()
    with torch.no_grad():
        # Sixteen outputs share an exponent. Large weights that cancel each other wipe out their neighbours.
        model[0].up.weight[::16, :32], model[0].up.weight[::16, 32:] = 4, -4
        x[:, 32:] = x[:, :32]
        # Every format holds these exactly.
        model[1].down.weight.copy_(model[1].down.weight.sign() / 16)

    report = check(model, x, weight_format="bfp4")

    (note,) = (note for note in report.notes if "lose most to bfp4" in note)
    assert note.split('"')[1::2][0] == "0.up/aten.linear"
    assert note.split('"')[1::2][-1] == "1.down/aten.linear"


def test_one_aten_op_may_be_thousands_of_ttnn_ops_deep(check):
    report = check(nn.RNN(8, 8), torch.randn(400, 1, 8), weight_format="bfp8")

    assert report.verdict == "pass" and report.op_count > 2000, describe(report)


def test_each_option_of_precision_shows_in_the_error(check):
    model, x = nn.Linear(2048, 64, bias=False), torch.randn(32, 2048)

    def error(**options):
        return check(model, x, **options).accuracy.outputs[0].rel_rms

    best = error()
    assert best * 2 < error(weight_format="bfp8") < error(weight_format="bfp4") / 8
    assert best * 5 < error(math_fidelity="lofi")
    assert best * 1.5 < error(fp32_accumulation=False)


def test_the_board_is_the_one_asked_for(check):
    report = check(*blocks(), board="p150")

    assert (report.verdict, report.board) == ("pass", "p150")


def test_the_ir_that_is_written_validates_by_itself(check, tmp_path):
    report = check(*blocks(), mlir=tmp_path / "blocks.mlir")

    again = validate(tmp_path / "blocks.mlir", cache=False)
    assert (again.verdict, again.op_count) == ("pass", report.op_count)
    assert 'ttir.name = "1.down.weight"' in (tmp_path / "blocks.mlir").read_text()


def test_inputs_may_be_keywords_and_outputs_any_structure(check):
    def model(x, scale, extras):
        return {"sum": x * scale + extras["bias"], "note": object(), "same": [x, None]}

    report = check(model, {"x": torch.randn(4, 32), "scale": 3, "extras": {"bias": torch.randn(32)}})

    assert report.verdict == "pass", describe(report)


def test_the_model_and_its_inputs_are_left_as_they_were(check):
    model, x = nn.Sequential(nn.ReLU(inplace=True), nn.BatchNorm1d(32)).train(), torch.randn(16, 32)
    before = x.clone()

    report = check(model, x)

    assert report.verdict == "pass", describe(report)
    assert torch.equal(x, before) and model.training and not model[1].running_mean.any()


def test_goldens_of_a_bfloat16_model_are_float32(check):
    model, x = blocks()

    report = check(model.bfloat16(), x.bfloat16())

    assert report.verdict == "pass" and report.accuracy.outputs[0].rel_rms < 0.005


@pytest.mark.parametrize(
    ("model", "inputs", "cause"),
    [
        (lambda x: x if x.sum() > 0 else -x, torch.ones(3), "try the torch.compile backend"),
        (nn.Linear(4, 4), torch.ones(3), "cannot export"),
        (nn.Embedding(4, 32), torch.tensor([7]), "aten.embedding"),
        (lambda x: None, torch.ones(3), "returns no tensor"),
    ],
)
def test_a_model_that_cannot_be_run_is_invalid(model, inputs, cause, check):
    report = check(model, inputs)

    assert report.verdict == "invalid" and cause in report.error.message


@pytest.mark.parametrize("options", [{"weight_format": "int8"}, {"math_fidelity": "best"}, {"golden": "x.npz"}])
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(UsageError):
        ModelOptions(**options)


def test_the_core_does_not_import_torch():
    modules = "ttnn_validate.cli.main, ttnn_validate.validation.analyses.accuracy.analysis"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_example_says_what_bfp4_weights_cost(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "pytorch" / "check_model.py"
    flags = ["--weight-format", "bfp4", "--accuracy-script", tmp_path / "scripts" / "classifier.py"]

    done = subprocess.run([sys.executable, example, *flags], capture_output=True, text=True)

    assert done.returncode == 0 and "lose most to bfp4" in done.stdout, done.stdout + done.stderr
    assert sorted(path.name for path in (tmp_path / "scripts").iterdir()) == ["classifier.py", "classifier.safetensors"]


def test_an_inner_value_that_drifts_does_not_fail_outputs_that_pass(check):
    report = check(lambda x: ((x + 100) - 100) / 100 + x, torch.randn(32, 32))

    assert report.verdict == "pass", describe(report)
    assert not all(row.accumulated.passed for row in report.accuracy.ops)


def test_routing_that_flips_on_noise_is_a_warning(check):
    router, experts = nn.Linear(64, 16), nn.Embedding(16, 32)

    def model(x):
        weights, chosen = router(x).softmax(-1).topk(2)
        return (experts(chosen) * weights[..., None]).sum(1)

    report = check(model, torch.randn(256, 64))

    assert report.verdict == "pass", describe(report)
    assert [finding.severity for finding in report.findings] == ["warning"]
    assert 0.8 < report.accuracy.choices[0].agreement < 1
