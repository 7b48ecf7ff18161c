"""Multi-latent attention and its indexer, against their formulas."""

import numpy as np
import pytest

from support.mesh import on_chips
from support.numbers import normal, one_op

QUERY, KEY, VALUE = normal(1, 2, 6, 16), normal(1, 1, 6, 16), normal(1, 1, 6, 4)
CAUSAL = np.triu(np.full((6, 6), -np.inf), 1)


def attended(value, bias):
    weights = np.exp(QUERY @ KEY.swapaxes(-1, -2) / 4 + bias)
    return weights / weights.sum(-1, keepdims=True) @ value


def test_prefill_takes_its_values_from_the_keys_unless_it_is_given_some():
    latent = one_op("ttnn.flash_mla_prefill(a, b) {head_dim_v = 4} : 1x2x6x4xf32", QUERY, KEY)
    np.testing.assert_allclose(latent, attended(KEY[..., :4], CAUSAL), atol=1e-5)
    given = one_op("ttnn.flash_mla_prefill(a, b, c) {head_dim_v = 4} : 1x2x6x4xf32", QUERY, KEY, VALUE)
    np.testing.assert_allclose(given, attended(VALUE, CAUSAL), atol=1e-5)


def test_prefill_scales_its_mask_as_the_real_kernel_does():
    mask = normal(1, 1, 6, 6)
    op = "ttnn.flash_mla_prefill(a, b, c, d) {head_dim_v = 4, is_causal = false} : 1x2x6x4xf32"
    np.testing.assert_allclose(one_op(op, QUERY, KEY, VALUE, mask), attended(VALUE, mask / 4), atol=1e-5)


@pytest.mark.parametrize("dialect", ["ttir", "ttnn"])
def test_decoding_gives_one_row_of_the_prefill(dialect):
    pages = KEY.reshape(3, 1, 2, 16)[[2, 0, 1]]
    attributes = "{head_dim_v = 4, operandSegmentSizes = array<i32: 1, 1, 0, 1, 0, 1, 0>}"
    op = f"{dialect}.paged_flash_multi_latent_attention_decode(a, b, c, d) {attributes} : 1x2x4xf32"
    row = one_op(op, QUERY[None, :, :, 4], pages, [[1, 2, 0]], [4])
    np.testing.assert_allclose(row, attended(KEY[..., :4], CAUSAL)[:, :, 4], atol=1e-5)


@pytest.mark.parametrize("heads_last", [False, True])
@pytest.mark.parametrize(
    ("axis", "starts"), [("", (1, 3)), (", cluster_axis = 1", (1, 3)), (", cluster_axis = 0", (1, 1))]
)
def test_each_chip_of_the_indexer_sees_the_keys_up_to_its_own_queries(axis, starts, heads_last):
    query, gates = normal(2, 3, 2, 16), normal(2, 3, 2)
    weights = gates.swapaxes(1, 2).reshape(1, 2, 1, 1, 2, 3) if heads_last else gates.reshape(1, 2, 1, 3, 2, 1)
    op = f"y = ttnn.indexer_score_dsa(q, k, w) {{chunk_start_idx = 1{axis}}} : 1x1x2x6xf32"
    (scores,) = on_chips((1, 2), {"q": query[None, :, None], "k": KEY[None, None], "w": weights}, op)
    for chip, row, column in np.ndindex(2, 2, 6):
        expected = np.maximum(query[chip, :, row] @ KEY[0, 0, column], 0) @ gates[chip, :, row]
        if column > starts[chip] + row:
            expected = -np.inf
        assert scores[0, chip, 0, 0, row, column] == pytest.approx(expected, abs=1e-5)
