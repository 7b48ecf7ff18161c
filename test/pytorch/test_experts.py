"""A mixture of experts runs on the device, routing included."""

import pytest
import torch
import transformers

from ttnn_validate.pytorch import describe
from ttnn_validate.pytorch.lowerings.decompositions import experts

SIZES = {"vocab_size": 64, "hidden_size": 64, "intermediate_size": 32, "num_hidden_layers": 1, "use_cache": False}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1}


def mixtral():
    config = transformers.MixtralConfig(**SIZES, **HEADS, num_local_experts=4, initializer_range=0.2)
    return transformers.MixtralModel(config).eval()


def qwen():
    config = transformers.Qwen3MoeConfig(
        **SIZES, **HEADS, head_dim=32, moe_intermediate_size=32, num_experts=8, num_experts_per_tok=2
    )
    return transformers.Qwen3MoeModel(config).eval().bfloat16()


@pytest.mark.parametrize("make", [mixtral, qwen])
def test_no_op_stays_on_the_host(make, check):
    report = check(make(), torch.randint(64, (1, 12)))

    assert report.verdict == "pass", describe(report)


def test_it_needs_no_values_and_the_experts_take_a_format(check, tmp_path):
    with torch.device("meta"):
        model, tokens = qwen(), torch.zeros(1, 12, dtype=torch.long)

    report = check(model, tokens, weight_format={"*.down_proj": "bfp8"}, mlir=tmp_path / "model.mlir")

    assert report.verdict == "pass", describe(report)
    assert "tensor<8x32x64x!ttcore.tile<32x32, bfp_bf8>" in (tmp_path / "model.mlir").read_text()


GROUPED = {
    "rows": ((16, 8), (4, 8, 24)),
    "columns": ((4, 24, 8), (8, 16)),
    "the shared dimension": ((24, 16), (16, 8)),
}


@pytest.mark.parametrize("name", GROUPED)
def test_a_grouped_product_with_an_idle_expert(name, check, monkeypatch):
    # Three experts share a product, and the last has its own.
    monkeypatch.setattr(experts, "_MOST_ELEMENTS", 3 * 16 * 24)
    a, b = (torch.randn(shape).bfloat16() for shape in GROUPED[name])

    report = check(torch._grouped_mm, [a, b, torch.tensor([4, 4, 12, 16], dtype=torch.int32)])

    assert report.verdict == "pass" and not report.findings, describe(report)


def test_routing_rows_takes_no_more_memory_than_a_few_copies(check):
    rows, order = torch.empty(8192, 1024, device="meta"), torch.empty(8192, dtype=torch.long, device="meta")

    report = check(lambda x, i: torch.empty_like(x).index_copy(0, i, x[i]), [rows, order])

    assert report.verdict == "pass", describe(report)
    assert max(step.dram.peak for step in report.memory.ops) < 16 * rows.numel() * torch.bfloat16.itemsize
