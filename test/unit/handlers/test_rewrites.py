"""An op that TT-NN refuses is replaced by others, but only once the host has found them equal."""

import pytest

from support.builder import Builder, dram, i32s
from support.faults import one_op
from ttnn_validate.dialect import attributes as spell
from ttnn_validate.handlers.rewrites import heads, proof
from ttnn_validate.ir.reader import parse_program

ATTENTION = "scaled_dot_product_attention"
LONG = 1 << 19


def split(sources, results, name="split_query_key_value_and_split_heads", **attributes):
    g = Builder()
    parts = g.op(name, *map(g.argument, sources), to=results, at="bad", **attributes)
    negated = g.op("neg", parts[0])
    g.free(parts[0])
    return g.returning(negated, *parts[1:])


def masked(query, key, mask, name=ATTENTION):
    sizes = (1, 1, 1, 1, 0) if name == ATTENTION else (1, 1, 1, 1, 0, 0)
    return one_op(name, [query, key, key, mask], is_causal=False, operandSegmentSizes=i32s(*sizes))


def rotary(x, table):
    return one_op("rotary_embedding", [dram(*x), dram(*table), dram(*table)])


def whole_image_pool(name, **flags):
    sizes = {"batch_size": 1, "channels": 32, "input_height": 256, "input_width": 256}
    window = {"dilation": i32s(1, 1), "kernel_size": i32s(256, 256), "padding": i32s(0, 0), "stride": i32s(1, 1)}
    image = dram(1, 1, 65536, 32, tiled=False)
    return one_op(name, [image], dram(1, 1, 1, 32, tiled=False), ceil_mode=False, **sizes, **window, **flags)


REWRITES = {
    "wide heads": (one_op("concatenate_heads", [dram(1, 32, 32, 512)], dram(1, 32, 16384)), "by permute"),
    "odd heads": (one_op("concatenate_heads", [dram(2, 3, 50, 40)], dram(2, 50, 120)), "by permute"),
    "wide nlp heads": (one_op("nlp_concat_heads", [dram(1, 32, 32, 512)], dram(1, 1, 32, 16384)), "by permute"),
    "many users": (
        one_op("nlp_concat_heads_decode", [dram(1, 40, 32, 64)], dram(1, 1, 64, 512), num_heads="8 : ui32"),
        "by a reshape",
    ),
    "split": (
        split(
            [dram(1, 64, 480)],
            [dram(1, 4, 64, 40), dram(1, 4, 40, 64), dram(1, 4, 64, 40)],
            num_heads="4 : ui32",
            transpose_key=True,
        ),
        "split the heads",
    ),
    "grouped split": (
        split(
            [dram(1, 64, 320), dram(1, 64, 160)],
            [dram(1, 8, 64, 40), dram(1, 2, 64, 40), dram(1, 2, 64, 40)],
            num_heads="8 : ui32",
            num_kv_heads="2 : ui32",
            transpose_key=False,
        ),
        "split the heads",
    ),
    "decode split": (
        split(
            [dram(1, 1, 64, 512)],
            [dram(1, 64, 4, 64), dram(1, 64, 2, 64), dram(1, 64, 2, 64)],
            "nlp_create_qkv_heads_decode",
            num_heads="4 : ui32",
            num_kv_heads="2 : ui32",
        ),
        "split the heads",
    ),
    "padded result": (rotary((2, 4, 50, 64), (1, 1, 50, 64)), "slice that off"),
    "odd rotary": (rotary((1, 4, 17, 80), (1, 1, 32, 80)), "rotate by slices"),
    "mask": (masked(dram(2, 2, 64, 32), dram(2, 2, 96, 32), dram(2, 1, 1, 96)), "repeat its mask"),
    "decode mask": (
        masked(dram(1, 2, 8, 64), dram(2, 2, 128, 64), dram(2, 1, 1, 128), f"{ATTENTION}_decode"),
        "repeat its mask",
    ),
    "mask and width": (masked(dram(1, 2, 64, 40), dram(1, 2, 64, 40), dram(1, 1, 1, 64)), "; then "),
    "batches": (one_op("matmul", [dram(2, 1, 32, 64), dram(1, 4, 64, 96)], dram(2, 4, 32, 96)), "repeat its factors"),
    "vectors": (one_op("gather", [dram(128), dram(16, dtype="u32")], dram(16), dim=0), "to rows"),
    "table": (
        one_op(
            "embedding", [dram(2, 32, dtype="u32", tiled=False), dram(1, 1, 1, 99, 64, tiled=False)], dram(2, 32, 64)
        ),
        "to matrices",
    ),
    "indices": (
        one_op("embedding", [dram(2, 3, 32, dtype="u32", tiled=False), dram(99, 64, tiled=False)], dram(2, 3, 32, 64)),
        "to matrices",
    ),
    "affine": (
        one_op(
            "group_norm",
            [dram(1, 1, 256, 256), dram(256), dram(256)],
            num_groups="8 : i64",
            epsilon=1e-5,
            operandSegmentSizes=i32s(1, 0, 1, 1),
        ),
        "to short rows",
    ),
    "many rows": (
        one_op(
            "argmax",
            [dram(16384, 32000, dtype="si32", tiled=False)],
            dram(16384, dtype="u32", tiled=False),
            dim=1,
            keep_dim=False,
        ),
        "slices of its operand",
    ),
    "channels": (
        one_op(
            "upsample",
            [dram(1, 8, 8, 3, tiled=False)],
            dram(1, 16, 16, 3, tiled=False),
            scale_factor=2,
            mode='"bilinear"',
        ),
        "pad its channels",
    ),
    "long slice": (
        one_op(
            "slice_static",
            [dram(2, LONG, dtype="f32")],
            dram(2, LONG - 3, dtype="f32"),
            begins=spell.ints([0, 3]),
            ends=spell.ints([2, LONG]),
            step=spell.ints([1, 1]),
        ),
        "swap",
    ),
    "long repeat": (
        one_op("repeat", [dram(1, LONG, dtype="f32")], dram(2, LONG, dtype="f32"), repeat_dims=spell.shape([2, 1])),
        "to matrices",
    ),
    "whole image": (whole_image_pool("max_pool2d"), "take the max"),
}


def the_op(text):
    return next(parse_program(text).ops())


@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite_is_labelled_and_validates(check, name):
    text, summary = REWRITES[name]
    report = check(text, fix=True)
    (fix,) = report.findings[0].fixes
    assert summary in fix.summary
    assert fix.rewrite and fix.verified and fix.validates and not fix.lowers_precision
    assert all(change.rewrite for change in report.repair.changes)
    assert check(report.repair.text, check_memory_leak=True).findings == ()


@pytest.mark.parametrize("name", ["odd heads", "split", "padded result", "odd rotary", "mask and width"])
def test_a_rewritten_graph_has_the_values_of_the_original(check, name, tmp_path):
    text, _ = REWRITES[name]
    original = tmp_path / "original.mlir"
    original.write_text(text)
    report = check(check(text, fix=True).repair.text, enable_golden=True, reference=original)
    assert report.verdict == "pass"
    assert min(output.pcc for output in report.accuracy.outputs) > 0.999


def join_without_a_permute(sketch):
    return [sketch.reshape(sketch.operand(0), sketch.declared_shape())]


def pad_without_the_old_scale(sketch):
    padded = {position: sketch.pad(sketch.operand(position), 3, 64) for position in range(3)}
    return [sketch.slice(sketch.again(padded, (1, 2, 64, 64)), 3, 0, 40)]


@pytest.mark.parametrize("positions", [50, 1 << 20])
def test_the_proof_tells_a_wrong_order_of_elements_at_any_size(positions):
    op = the_op(one_op("concatenate_heads", [dram(2, 3, positions, 40)], dram(2, positions, 120)))
    assert proof.is_too_large_to_prove_whole(op) == (positions > 50)
    assert proof.is_proven(op, heads.join_heads)
    assert not proof.is_proven(op, join_without_a_permute)


def test_a_large_op_is_proven_although_all_its_short_dimensions_are_equal():
    op = the_op(one_op("concatenate_heads", [dram(32, 32, 32, 1024)], dram(32, 32, 32768)))
    assert proof.is_proven(op, heads.join_heads)


def test_the_proof_tells_wrong_arithmetic():
    assert not proof.is_proven(the_op(REWRITES["mask and width"][0]), pad_without_the_old_scale)


def test_a_rewrite_that_is_not_proven_is_neither_tried_nor_suggested(check, monkeypatch):
    monkeypatch.setattr(heads, "_SWAP_HEADS_AND_POSITIONS", (0, 1, 2, 3))
    text = one_op("concatenate_heads", [dram(2, 3, 51, 40)], dram(2, 51, 120))
    assert check(text, fix=True).findings[0].fixes == ()
    assert check(text, fix_budget=0).findings[0].fixes == ()


def test_a_proof_at_a_smaller_size_says_so(check):
    text = one_op("concatenate_heads", [dram(1, 32, 4096, 512)], dram(1, 4096, 16384))
    assert "proven at a smaller size" in check(text, fix_budget=0).findings[0].fixes[0].summary


@pytest.mark.parametrize(
    "text",
    [
        one_op("concatenate_heads", [dram(2, 3, 50, 40)], dram(2, 100, 60)),
        one_op("concatenate_heads", [dram(3, 50, 40)], dram(50, 120)),
        one_op("concat", [dram(32, 64)] * 2, dram(50, 64), dim=0),
        one_op("relu", [dram(64, 64)], dram(50, 64)),
        masked(dram(1, 2, 64, 32), dram(1, 2, 64, 32), dram(1, 1, 32, 64)),
        rotary((1, 4, 64, 80), (1, 1, 32, 80)),
    ],
    ids=["other shape", "other rank", "rows lost", "rows lost by an elementwise op", "short mask", "short table"],
)
def test_no_rewrite_hides_a_malformed_op(check, text):
    report = check(text, fix=True)
    assert (report.repair.verdict, report.repair.changes, report.findings[0].fixes) == ("fail", (), ())


def test_block_floats_may_be_rounded_again(check):
    text = one_op("concatenate_heads", [dram(1, 2, 32, 40, dtype="bfp_bf8")], dram(1, 32, 80, dtype="bfp_bf8"))
    assert check(text, fix_budget=0).findings[0].fixes[0].lowers_precision


def test_new_binary_ops_are_spelled_as_the_module_s_own(check):
    g = Builder()
    table = g.argument(dram(1, 1, 32, 80))
    x = g.argument(dram(1, 2, 32, 80))
    doubled = g.op("add", x, x, activations="[]", input_tensor_a_activations="[]", input_tensor_b_activations="[]")
    repair = check(g.returning(g.op("rotary_embedding", doubled, table, table)), fix=True).repair
    assert (repair.verdict, repair.text.count("input_tensor_b_activations = []")) == ("pass", 4)


def test_a_module_s_first_binary_ops_get_the_attributes_that_some_releases_demand(check):
    g = Builder()
    table = g.argument(dram(1, 1, 32, 80))
    repair = check(g.returning(g.op("rotary_embedding", g.argument(dram(1, 2, 32, 80)), table, table)), fix=True).repair
    assert (repair.verdict, repair.text.count("input_tensor_b_activations = []")) == ("pass", 3)
