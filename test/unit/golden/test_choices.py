"""Discrete results that noise flips."""

import numpy as np
import pytest

from support.numbers import blamed, comparison, config, evaluate, module, normal, set_up
from ttnn_validate.golden.comparison import compare_with_goldens
from ttnn_validate.host.interpreter import run
from ttnn_validate.model.accuracy import Tolerance

NARROW = "narrow = ttnn.typecast(x) : 64x8xbf16"
CLOSE = np.random.default_rng(0).normal(1, 0.03, (64, 8)).astype(np.float32) * np.linspace(1, 9, 64)[:, None]
"""In many rows, bfloat16 cannot tell the largest two apart."""
ROUTER = module(
    {"x": "64x8xf32", "experts": "8x32xbf16"},
    NARROW,
    "best = ttnn.argmax(narrow) {dim = 1} : 64xui32",
    "y = ttnn.embedding(best, experts) : 64x32xbf16",
)


def severities(result):
    return [str(failure.severity) for failure in result.failures]


def test_a_flipped_index_is_a_warning_and_what_follows_is_still_judged():
    result = comparison(ROUTER, inputs=[CLOSE, normal(8, 32)])

    narrowed = evaluate(module({"x": "64x8xf32"}, NARROW), CLOSE, emulated=True)[0]
    flipped = np.count_nonzero(narrowed.argmax(1) != CLOSE.argmax(1))
    (choices,) = result.accuracy.choices
    assert flipped and (choices.place.loc, choices.count, choices.differing) == ("best", 64, flipped)
    assert severities(result) == ["warning"] and result.accuracy.outputs[0].rel_rms == 0


def test_a_threshold_makes_it_an_error():
    (choices,) = comparison(ROUTER, inputs=[CLOSE, normal(8, 32)]).accuracy.choices
    for least, expected in ((choices.agreement, []), (choices.agreement + 0.01, [("best", "precision")])):
        assert blamed(ROUTER, inputs=[CLOSE, normal(8, 32)], tolerance=Tolerance(min_agreement=least)) == expected


@pytest.mark.parametrize(
    "op",
    [
        "chosen = ttnn.ge(narrow, limit) : 64x8xbf16",
        "chosen = ttnn.eq(narrow, limit) : 64x8xbf16",
        "chosen = ttnn.floor(narrow) : 64x8xbf16",
        "chosen = ttnn.typecast(narrow) : 64x8xi32",
    ],
)
def test_masks_and_roundings_are_choices_too(op):
    limit = np.repeat(np.float32([1, 2]), 32)[:, None] * np.ones(8, np.float32)
    text = module({"x": "64x8xf32", "limit": "64x8xbf16"}, NARROW, op, "y = ttnn.typecast(chosen) : 64x8xf32")
    result = comparison(text, inputs=[limit + normal(64, 8) / 100, limit])
    assert severities(result) == ["warning"] and result.accuracy.outputs[0].rel_rms == 0


def test_operands_beyond_the_tolerance_excuse_nothing():
    text = module(
        {"x": "64x16384xbf16", "w": "16384x8xbf16"},
        f"long = ttnn.matmul(x, w) {{compute_config = {config()}}} : 64x8xbf16",
        "best = ttnn.argmax(long) {dim = 1} : 64xui32",
    )
    assert blamed(text) == [("long", "precision")]


def test_a_mask_does_not_hide_that_operands_are_wrong():
    text = module(
        {"x": "64x16384xbf16", "w": "16384x8xbf16", "mask": "1x8xbf16"},
        f"long = ttnn.matmul(x, w) {{compute_config = {config()}}} : 64x8xbf16",
        "masked = ttnn.add(long, mask) : 64x8xbf16",
        "best = ttnn.argmax(masked) {dim = 1} : 64xui32",
    )
    assert blamed(text, inputs={"mask": np.float32([[0] * 7 + [-(2**30)]])})


@pytest.mark.parametrize(("mistake", "expected"), [(0, []), (1, [("best", "device")])])
def test_a_real_result_must_be_right_for_its_operands(mistake, expected):
    setup = set_up(ROUTER, inputs=[CLOSE, normal(8, 32)])
    (inputs,) = setup.functions

    def readings(node):
        if node.op.name != "ttnn.argmax":
            return None
        (narrow,) = run(inputs.graph, inputs.exact, node.inputs, emulated=True)
        last_of_a_tie = 7 - narrow[:, ::-1].argmax(1)
        last_of_a_tie[0] = narrow[0].argmin() if mistake else last_of_a_tie[0]
        return [last_of_a_tie.astype(np.uint32)]

    blames = compare_with_goldens(setup, Tolerance(), readings).accuracy.blames
    assert [(blame.place.loc, blame.cause) for blame in blames] == expected


def test_the_run_follows_a_given_golden_through_a_cast():
    text = module(
        {"x": "2x3xf32", "table": "3x32xbf16"},
        "best = ttnn.argmax(x) {dim = 1} : 2xui32",
        "signed = ttnn.typecast(best) : 2xi32",
        "y = ttnn.embedding(signed, table) : 2x32xbf16",
    )
    inputs = [np.float32([[5, 0, 5], [0, 1, 2]]), normal(3, 32)]
    for picked, passes in (([2, 2], True), ([1, 2], False)):
        golden = {"signed": np.array(picked), "y": inputs[1][picked]}
        assert (not blamed(text, inputs=inputs, golden=golden)) == passes


def test_the_run_follows_the_reference_where_a_rounded_constant_flips_a_choice():
    def model(dialect, limit, mask):
        return module(
            {"x": "64x64xf32", "w": "64x64xbf16"},
            f"narrow = {dialect}.typecast(x) : 64x64xbf16",
            f"limit = {dialect}.full() {{fill_value = {limit}}} : 1xf32",
            f"mask = {dialect}.gt(narrow, limit) : 64x64x{mask}",
            f"y = {dialect}.where(mask, w, narrow) : 64x64xbf16",
        )

    reference = model("ttir", 0.3333333, "i1")
    inputs = [normal(64, 64) / 30 + np.float32(0.3333), normal(64, 64, seed=1)]
    assert blamed(model("ttnn", 0.333984375, "bf16"), reference, inputs=inputs) == []
    assert blamed(model("ttnn", 0.35, "bf16"), reference, inputs=inputs) == [("limit", "lowering")]


def test_the_wrong_comparison_is_no_flip():
    def model(dialect, comparison, mask):
        return module(
            {"x": "32x32xf32"},
            f"narrow = {dialect}.typecast(x) : 32x32xbf16",
            f"active = {dialect}.relu(narrow) : 32x32xbf16",
            f"zero = {dialect}.zeros() : 1xbf16",
            f"mask = {dialect}.{comparison}(active, zero) : 32x32x{mask}",
        )

    assert blamed(model("ttnn", "gt", "bf16"), model("ttir", "gt", "i1")) == []
    assert blamed(model("ttnn", "ge", "bf16"), model("ttir", "gt", "i1")) == [("mask", "lowering")]
