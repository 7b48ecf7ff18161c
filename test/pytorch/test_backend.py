"""The `torch.compile` backend, and `ModelTester` on top of it."""

import pytest
import torch
import transformers
from torch import nn

from ttnn_validate.model.errors import UsageError
from ttnn_validate.pytorch import Backend, CheckError, ModelOptions, describe
from ttnn_validate.pytorch.capture import export_graph
from ttnn_validate.pytorch.lower_graph import lower_graph
from ttnn_validate.pytorch.values import ModelValues
from ttnn_validate.testing import ModelTester, assert_with_pcc, calculate_accuracy


def mlp():
    return nn.Sequential(nn.Linear(64, 96), nn.GELU(), nn.Linear(96, 32)).eval()


def is_bfloat16(tensor):
    return torch.equal(tensor, tensor.bfloat16().float())


@torch.no_grad()
def test_by_its_name_it_gives_emulated_values():
    model, x = mlp(), torch.randn(8, 64)

    result = torch.compile(model, backend="ttnn_validate")(x)

    assert_with_pcc(model(x), result, 0.9999)
    assert result.dtype is torch.float32 and is_bfloat16(result) and not is_bfloat16(model(x))


@torch.no_grad()
def test_a_graph_that_fails_raises_at_every_call():
    compiled = torch.compile(mlp(), backend="ttnn_validate", options={"weight_format": "bfp4", "pcc": 0.999})

    for _ in range(2):
        with pytest.raises(CheckError, match=r"0\.weight|0/aten\.addmm") as raised:
            compiled(torch.randn(8, 64))
        assert raised.value.report.findings[0].kind == "golden_mismatch"


@torch.no_grad()
def test_each_shape_is_checked_once_and_each_call_is_computed(tmp_path):
    model, backend = mlp(), Backend(mlir=tmp_path / "mlp.mlir")
    compiled = torch.compile(model, backend=backend, dynamic=True)

    for rows in (8, 8, 40):
        x = torch.randn(rows, 64)
        assert_with_pcc(model(x), compiled(x), 0.9999)

    assert [report.verdict for report in backend.reports] == ["pass", "pass"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mlp.mlir", "mlp_2.mlir"]


def test_a_model_that_branches_on_values_is_checked_in_pieces():
    def model(x):
        return x.sin() if x.exp().sum() > 0 else x.cos()

    backend, x = Backend(), torch.randn(4, 32)

    assert_with_pcc(x.sin(), torch.compile(model, backend=backend)(x))
    assert [report.verdict for report in backend.reports] == ["pass", "pass"]


def test_an_op_on_the_host_warns_and_gets_the_emulated_operands():
    x = torch.rand(4, 32) + 3

    with pytest.warns(UserWarning, match="aten.lgamma.*stays on the host"):
        first, last = torch.compile(lambda x: (x.exp().lgamma(), x.exp().lgamma() + x), backend=Backend())(x)

    expected = x.bfloat16().exp().float().lgamma()
    assert torch.equal(first, expected)
    assert_with_pcc(expected + x, last, 0.9999)


class Transformer(ModelTester):
    def _load_model(self):
        layer = nn.TransformerEncoderLayer(64, 4, 128, dropout=0.3, activation="gelu", batch_first=True)
        return nn.Sequential(nn.TransformerEncoder(layer, 2, enable_nested_tensor=False), nn.Linear(64, 10))

    def _load_inputs(self, batch_size):
        return torch.randn(batch_size, 16, 64)


def test_a_small_transformer_passes_in_train_mode(figure):
    tester = Transformer("transformer", "train", batch_size=2)

    golden = tester.test_model()
    assert torch.equal(golden, tester.test_model()), "dropout is off"
    emulated = tester.test_model(as_ttnn=True)

    for report in tester.reports:
        assert report.verdict == "pass", describe(report)
    assert [report.file for report in tester.reports] == ["forward", "backward"]
    assert any(
        "0.layers.0.norm1/aten.native_layer_norm_backward" in row.place.loc for row in tester.reports[1].accuracy.ops
    )
    assert emulated.shape == tester.inputs.shape and is_bfloat16(emulated) and not is_bfloat16(golden)
    figure(f"train mode: emulated PCC of the input's gradient {assert_with_pcc(golden, emulated, 0.999)[1]:.5f}")


def test_in_eval_mode_the_option_reaches_the_lowering():
    tester = Transformer("transformer", "eval")
    golden = tester.test_model()

    precise = calculate_accuracy(golden, tester.test_model(as_ttnn=True))
    assert [report.verdict for report in tester.reports] == ["pass"], describe(tester.reports[0])
    coarse = calculate_accuracy(golden, tester.test_model(as_ttnn=True, option={"weight_format": "bfp4"}))

    assert 0.9 < coarse < 0.999 < precise < 1


class Given(ModelTester):
    def __init__(self, model, inputs, mode):
        self._load_model, self._load_inputs = lambda: model, lambda batch_size: inputs
        super().__init__("given", mode)


def test_each_input_of_a_mapping_has_its_gradient():
    tester = Given(nn.Bilinear(32, 32, 8), {"input1": torch.randn(4, 32), "input2": torch.randn(4, 32)}, "train")

    golden = tester.test_model()

    assert list(golden) == ["input1", "input2"]
    assert 0.999 < calculate_accuracy(golden, tester.test_model(as_ttnn=True)) < 1


def test_a_graph_that_cannot_run_has_no_values():
    with pytest.raises(CheckError, match="max_pool2d"):
        Given(nn.Sequential(nn.MaxPool2d(2, dilation=200)), torch.randn(1, 32, 202, 202), "eval").test_model(
            as_ttnn=True
        )


def test_a_model_that_is_never_compiled_does_not_pass():
    with pytest.raises(UsageError, match="nothing was checked"):
        Given(nn.LSTM(8, 8), torch.randn(3, 2, 8), "eval").test_model(as_ttnn=True)


def test_what_a_tester_cannot_do_is_refused():
    with pytest.raises(ValueError, match="no mode 'test'"):
        Transformer("transformer", "test")
    with pytest.raises(ValueError, match="give embeddings"):
        Given(nn.Embedding(4, 4), torch.tensor([1]), "train").test_model()


def test_values_of_a_device_are_read_from_it():
    """Only the mock is at hand, which answers with zeros. The op on the host must get those."""
    graph = export_graph(lambda x: (x.exp(), x.exp().i0()), [torch.rand(4, 32)], {})

    on_device, on_host = ModelValues(lower_graph(graph, ModelOptions())).on_device(ModelOptions())

    assert torch.equal(on_device, torch.zeros(4, 32)) and torch.allclose(on_host, torch.ones(4, 32))


def test_the_gradient_of_a_bias_before_a_norm_is_zero_and_passes():
    model = nn.Sequential(nn.Linear(32, 32), nn.BatchNorm1d(32), nn.ReLU())
    backend = Backend()

    torch.compile(model, backend=backend)(torch.randn(64, 32)).mean().backward()

    assert [report.verdict for report in backend.reports] == ["pass", "pass"]
    assert any("size of its terms" in output.remark for output in backend.reports[1].accuracy.outputs)


@torch.no_grad()
def test_generation_is_checked_through_a_compiled_forward():
    config = transformers.LlamaConfig(
        vocab_size=64, hidden_size=64, intermediate_size=64, num_hidden_layers=1, num_attention_heads=2
    )
    model, backend = transformers.LlamaForCausalLM(config).eval(), Backend(raises=False)
    model.forward = torch.compile(model.forward, backend=backend, fullgraph=True)

    model.generate(torch.tensor([[5, 6, 7]]), min_new_tokens=2, max_new_tokens=2)

    prompt, next_token = backend.reports
    assert (prompt.file, next_token.file) == ("forward", "forward_2")
    assert "1x3" in prompt.notes[-1] and "1x1" in next_token.notes[-1]


def test_by_its_name_it_tells_a_later_graph_from_the_first():
    def model(x):
        return (x + 4096) - 4096 if x.exp().sum() > 0 else x

    with pytest.raises(CheckError) as raised:
        torch.compile(model, backend="ttnn_validate", options={"fix_budget": 0})(torch.randn(32, 32))

    assert raised.value.report.file == "forward [1/0]"
