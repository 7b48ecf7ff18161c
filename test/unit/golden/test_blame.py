"""Which op is blamed, and for what."""

import re

import numpy as np
import pytest

from support.numbers import blamed, comparison, config, evaluate, module, normal
from ttnn_validate.model.accuracy import Tolerance
from ttnn_validate.model.failure import Kind

T = "16x16xbf16"
TYPES = {"x": T, "w": T, "both": "16x32xbf16"}
REFERENCE = module(
    TYPES,
    f"turned = ttir.permute(w) {{permutation = [1, 0]}} : {T}",
    f"product = ttir.matmul(x, turned) : {T}",
    f"left = ttir.slice_static(both) {{begins = [0, 0], ends = [16, 16], step = [1, 1]}} : {T}",
    f"right = ttir.slice_static(both) {{begins = [0, 16], ends = [16, 32], step = [1, 1]}} : {T}",
    f"shifted = ttir.subtract(product, left) : {T}",
    f"squashed = ttir.tanh(shifted) : {T}",
    f"y = ttir.multiply(squashed, right) : {T}",
)
LOWERED = module(
    TYPES,
    f"turned = ttnn.permute(w) {{permutation = [1, 0]}} : {T}",
    f"product = ttnn.matmul(x, turned) : {T}",
    f"left = ttnn.slice_static(both) {{begins = [0, 0], ends = [16, 16], step = [1, 1]}} : {T}",
    f"right = ttnn.slice_static(both) {{begins = [0, 16], ends = [16, 32], step = [1, 1]}} : {T}",
    f"shifted = ttnn.subtract(product, left) {{activations = [#ttnn.unary_with_param<op_type = tanh>]}} : {T}",
    f"y = ttnn.multiply(shifted, right) : {T}",
)
MISTAKES = [
    ("permutation = [1, 0]", "permutation = [0, 1]", "turned"),
    ('"ttnn.matmul"(%x, %turned)', '"ttnn.matmul"(%turned, %x)', "product"),
    ("begins = [0, 0], ends = [16, 16]", "begins = [0, 16], ends = [16, 32]", "left"),
    ("ttnn.subtract", "ttnn.add", "shifted"),
    ("op_type = tanh", "op_type = sigmoid", "shifted"),
    ("ttnn.multiply", "ttnn.maximum", "y"),
]


def test_a_fused_op_is_paired_by_content():
    accuracy = comparison(LOWERED, REFERENCE).accuracy
    assert not accuracy.blames and accuracy.outputs[0].golden == "reference"
    assert [row.counterpart.loc for row in accuracy.ops] == ["product", "squashed", "y"]


@pytest.mark.parametrize(("right", "wrong", "place"), MISTAKES)
def test_a_lowering_bug_is_blamed_once_at_its_op(right, wrong, place):
    assert blamed(LOWERED.replace(right, wrong), REFERENCE) == [(place, "lowering")]


@pytest.mark.parametrize(("right", "wrong", "place"), MISTAKES)
def test_it_is_found_without_locations_too(right, wrong, place):
    nameless = (re.sub(r'loc\("\w+"\)', "loc(unknown)", text) for text in (LOWERED.replace(right, wrong), REFERENCE))
    (blame,) = comparison(*nameless).accuracy.blames
    assert LOWERED.split("\n")[blame.place.line - 1].startswith(f"%{place} =")


def test_a_bug_that_barely_reaches_the_output_is_still_a_bug():
    def model(dialect, activation):
        small = f"small = {dialect}.full() {{fill_value = 0.003}} : 1xbf16"
        ops = f"gate = {dialect}.{activation}(w) : {T}", small, f"faint = {dialect}.multiply(gate, small) : {T}"
        return module({"x": T, "w": T}, *ops, f"y = {dialect}.add(x, faint) : {T}")

    assert blamed(model("ttnn", "sigmoid"), model("ttir", "tanh")) == [("gate", "lowering")]


def test_a_folded_and_rounded_constant_is_no_bug():
    def model(dialect, op, value):
        return module(
            {"x": T}, f"c = {dialect}.full() {{fill_value = {value}}} : 1xbf16", f"y = {dialect}.{op}(x, c) : {T}"
        )

    assert blamed(model("ttnn", "multiply", 0.333984375), model("ttir", "div", 3.0)) == []


def test_any_number_but_zero_is_true():
    reference = module({"x": "4x8xi1"}, "y = ttir.reduce_or(x) {dim_arg = [1]} : 4xi1")
    assert blamed(module({"x": "4x8xbf16"}, "y = ttnn.sum(x) {dim_arg = [1]} : 4xbf16"), reference) == []


def test_with_goldens_for_every_op_the_first_wrong_one_is_blamed():
    inputs = [normal(16, 16), normal(16, 16, seed=1) / 4, normal(16, 32)]
    golden = {"product": inputs[0] @ inputs[1].T, "y": evaluate(REFERENCE, *inputs)[0]}
    assert blamed(LOWERED, inputs=inputs, golden=golden) == []
    assert blamed(LOWERED.replace(*MISTAKES[1][:2]), inputs=inputs, golden=golden) == [("product", "lowering")]
    assert blamed(LOWERED, inputs=inputs, golden={**golden, "product": golden["product"].T}) == [("product", "golden")]


def test_a_loss_is_blamed_once_at_the_op_that_causes_it():
    text = module(
        {"x": "8x16384xbf16", "w": "16384x8xbf16"},
        "before = ttnn.tanh(x) : 8x16384xbf16",
        f"long = ttnn.matmul(before, w) {{compute_config = {config()}}} : 8x8xbf16",
        "after = ttnn.neg(long) : 8x8xbf16",
        "also = ttnn.abs(long) : 8x8xbf16",
        returns=["after", "also"],
    )
    assert blamed(text) == [("long", "precision")]
    rows = {row.place.loc: row for row in comparison(text).accuracy.ops}
    assert rows["after"].alone.passed and not rows["after"].accumulated.passed


def test_a_small_error_is_blamed_where_it_arises_not_where_it_is_magnified():
    mean = f"mean = ttnn.mean(x) {{dim_arg = [1], compute_config = {config('lofi', fp32=True)}}} : 8x1xbf16"
    text = module({"x": "8x768xbf16"}, mean, "y = ttnn.subtract(x, mean) : 8x768xbf16")
    assert blamed(text, inputs=[normal(8, 768) + 100]) == [("mean", "precision")]


def test_someone_elses_golden_shows_what_a_narrow_argument_costs():
    text = module({"x": "32x32x!ttcore.tile<32x32,bfp_bf4>"}, "y = ttnn.neg(x) : 32x32xbf16")
    assert blamed(text, inputs=[normal(32, 32)]) == []
    assert blamed(text, inputs=[normal(32, 32)], golden=[-normal(32, 32)]) == [("x", "precision")]


def test_tolerances_decide():
    assert blamed(LOWERED, tolerance=Tolerance(rel_rms=1e-4))
    assert not blamed(LOWERED.replace(*MISTAKES[0][:2]), REFERENCE, tolerance=Tolerance(pcc=-1, rel_rms=100))


def test_either_index_of_a_tie_is_right_even_after_it_is_moved():
    ops = "narrow = ttnn.typecast(x) : 2x3xbf16", "best = ttnn.argmax(narrow) {dim = 1} : 2xui32"
    text = module({"x": "2x3xf32"}, *ops, "signed = ttnn.typecast(best) : 2xi32", "y = ttnn.reshape(signed) : 2x1xi32")
    inputs = [np.float32([[1, 1.001, 0], [5, 0, 5]])]
    assert blamed(text, inputs=inputs) == []
    assert blamed(text, inputs=inputs, golden=[np.array([[1], [2]])]) == []
    assert blamed(text, inputs=inputs, golden=[np.array([[2], [2]])]) != []


def test_a_mask_of_the_lowest_float_may_round_to_infinity():
    mask = np.float32([0, 1, np.finfo(np.float32).min])
    assert blamed(module({"x": "3xf32"}, "y = ttnn.typecast(x) : 3xbf16"), inputs=[mask], golden=[mask]) == []


def test_an_unknown_op_leaves_out_only_what_depends_on_it():
    ops = f"odd = ttnn.frobnicate(x) : {T}", f"a = ttnn.neg(odd) : {T}", f"b = ttnn.neg(x) : {T}"
    result = comparison(module({"x": T}, *ops, returns=["a", "b"]))
    assert [(failure.kind, failure.step) for failure in result.failures] == [(Kind.UNCHECKED, 1)]
    assert [output.index for output in result.accuracy.outputs] == [1]


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (module({"x": T}, f"y = ttnn.log(x) : {T}"), {"inputs": [-np.ones((16, 16))]}, "NaN throughout"),
        (LOWERED, {"reference": REFERENCE.replace("ttir.tanh", "ttir.frobnicate")}, "cannot be evaluated"),
        (module({"x": "4000000x4000000xbf16"}, "y = ttnn.neg(x) : 4000000x4000000xbf16"), {}, "GiB"),
    ],
)
def test_what_could_not_be_compared_does_not_pass(text, options, reason):
    (failure,) = comparison(text, **options).failures
    assert failure.kind is Kind.UNCHECKED and reason in failure.message
