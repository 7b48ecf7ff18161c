"""Attention is TT-NN's fused op where that means the same, and plain ops elsewhere."""

import math
from functools import partial

import pytest
import torch
from torch.nn import functional as F

from ttnn_validate.pytorch import Backend, describe

FUSED = '"ttnn.scaled_dot_product_attention"'


def heads(*, queries=(2, 4, 9, 32), keys=(2, 4, 9, 32), values=None):
    return [torch.randn(queries), torch.randn(keys), torch.randn(values or keys)]


def hiding_a_row(value):
    """A bias under which the second query sees no key, and the third sees one."""
    bias = torch.randn(9, 9)
    bias[1] = value
    bias[2, 1:] = value
    return bias


FUSES = {
    "causal, with grouped heads": lambda: (heads(keys=(2, 2, 9, 32)), {"is_causal": True, "enable_gqa": True}),
    "causal, with more keys": lambda: (heads(keys=(2, 4, 40, 32)), {"is_causal": True}),
    "heads of part of a tile": lambda: (heads(queries=(4, 9, 20), keys=(4, 9, 20), values=(4, 9, 40)), {}),
    "a scale and a broadcast batch": lambda: (heads(queries=(3, 2, 4, 9, 32), keys=(2, 1, 9, 32)), {"scale": 0.3}),
    "a mask of keys": lambda: ([*heads(keys=(2, 4, 40, 32)), torch.rand(2, 1, 1, 40) < 0.5], {}),
    "a row of minus infinity": lambda: ([*heads(), hiding_a_row(-math.inf)], {}),
    "a row of the lowest float": lambda: ([*heads(), hiding_a_row(torch.finfo().min)], {}),
}
DECOMPOSES = {
    "causal, with more queries": lambda: (heads(keys=(2, 4, 5, 32)), {"is_causal": True}),
    "a negative scale": lambda: (heads(), {"scale": -0.2}),
}


@pytest.fixture
def lowered(check, tmp_path):
    """The IR of a model, which must pass."""

    def lower(model, inputs, **options):
        report = check(model, inputs, mlir=tmp_path / "model.mlir", **options)
        assert report.verdict == "pass" and not report.findings, describe(report)
        return (tmp_path / "model.mlir").read_text()

    return lower


@pytest.mark.parametrize("name", [*FUSES, *DECOMPOSES])
def test_it_is_fused_where_that_means_the_same(name, lowered):
    inputs, keywords = {**FUSES, **DECOMPOSES}[name]()

    text = lowered(partial(F.scaled_dot_product_attention, **keywords), inputs)

    assert (FUSED in text) == (name in FUSES)
    assert ("ttnn.softmax" in text) == (name in DECOMPOSES)


def test_masked_keys_fill_whole_tiles_since_the_kernel_attends_to_padding(lowered):
    inputs, _ = FUSES["a mask of keys"]()

    text = lowered(F.scaled_dot_product_attention, inputs)

    (line,) = (line for line in text.splitlines() if FUSED in line)
    assert line.count("tensor<2x4x64x32x") == 2 and "tensor<2x1x9x64x" in line


def test_it_can_be_turned_off(lowered):
    assert FUSED not in lowered(F.scaled_dot_product_attention, heads(), fused_attention=False)


def test_pytorchs_own_layer_is_fused(lowered):
    layer = torch.nn.TransformerEncoderLayer(64, 2, 64, batch_first=True).eval()

    assert FUSED in lowered(layer, torch.randn(1, 9, 64))


def test_a_compiled_model_is_fused(tmp_path):
    compiled = torch.compile(F.scaled_dot_product_attention, backend=Backend(mlir=tmp_path / "model.mlir"))
    inputs = heads()

    result = compiled(*inputs)

    assert FUSED in (tmp_path / "model.mlir").read_text()
    torch.testing.assert_close(result, F.scaled_dot_product_attention(*inputs), atol=0.15, rtol=0)
