"""Floats are bfloat16 on the device, except where the model needs float32."""

import pytest
import torch
from torch import nn

from ttnn_validate.pytorch import describe


@pytest.fixture
def result_types(check, tmp_path):
    """For a model that must pass, the element type that each kind of TTNN op last gives."""

    def lower(model, inputs):
        report = check(model, inputs, mlir=tmp_path / "model.mlir")
        assert report.verdict == "pass" and not report.findings, describe(report)
        lines = [line for line in (tmp_path / "model.mlir").read_text().splitlines() if '"ttnn.' in line]
        return {line.split('"')[1][5:]: "f32" if "xf32" in line.rpartition("->")[2] else "other" for line in lines}

    return lower


def variance_by_squares(x):
    """In bfloat16, nothing is left of the difference."""
    return (x * x).sum(-1) / x.size(-1) - (x.sum(-1) / x.size(-1)) ** 2


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
def test_a_cast_to_float32_is_kept(half, result_types):
    x = (torch.randn(8, 64) * torch.rand(8, 1) + 12).bfloat16().to(half)

    types = result_types(lambda x: variance_by_squares(x.float()).to(x.dtype).tanh(), x)

    assert (types["subtract"], types["tanh"]) == ("f32", "other")


def test_a_softmax_that_asks_for_float32_gets_it(result_types):
    types = result_types(lambda x: x.softmax(-1, dtype=torch.float32).to(x.dtype) @ x, torch.randn(8, 8).bfloat16())

    assert (types["softmax"], types["matmul"]) == ("f32", "other")


def test_float64_in_a_float32_model_is_float32(result_types):
    types = result_types(lambda x: x.double().exp().float().tanh(), torch.randn(4, 32))

    assert (types["exp"], types["tanh"]) == ("f32", "other")


def test_a_float32_model_is_bfloat16_even_if_it_returns_halves(result_types):
    assert "f32" not in result_types(lambda x: x.float().exp().half(), torch.randn(4, 32)).values()


class Rotary(nn.Module):
    def __init__(self, by_product):
        super().__init__()
        self.by_product = by_product
        self.register_buffer("frequencies", 100 ** -torch.linspace(0.01, 1, 32))

    def forward(self, x, positions):
        column = positions[:, None].float()
        angles = column @ self.frequencies[None] if self.by_product else column * self.frequencies
        return (x * angles.cos().to(x.dtype)).tanh()


@pytest.mark.parametrize("by_product", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_late_positions_keep_their_angles(dtype, by_product, result_types):
    types = result_types(Rotary(by_product), [torch.randn(8, 32, dtype=dtype), torch.arange(4001, 4009)])

    assert (types["cos"], types["tanh"]) == ("f32", "other")
