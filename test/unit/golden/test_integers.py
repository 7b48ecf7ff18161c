"""Integers that pass through floats."""

import numpy as np
import pytest

from support.numbers import blamed, comparison, module, set_up

IDS = np.array([[3, 49406, 320, 49407, 0, 1, 2, 5]])
CAST = "cast = ttnn.typecast(ids) : 1x8xbf16"
BACK = "y = ttnn.typecast(cast) : 1x8xi32"


def through_floats(*ops, dtype="bf16"):
    return module({"ids": "1x8xi32"}, CAST, *ops).replace("bf16", dtype)


def losses(text, reference=None, **options):
    return [(blame.place.loc, blame.loss) for blame in comparison(text, reference, **options).accuracy.blames]


@pytest.mark.parametrize(
    "ops",
    [
        [BACK],
        ["y = ttnn.argmax(cast) {dim = 1} : 1xui32"],
        ["top = ttnn.max(cast) {dim_arg = [1]} : 1x1xbf16", "y = ttnn.eq(cast, top) : 1x8xbf16"],
        ["moved = ttnn.reshape(cast) : 8xbf16", "total = ttnn.sum(moved) : 1xbf16", "y = ttnn.typecast(total) : 1xi32"],
    ],
    ids=["cast back", "tie", "comparison", "sum"],
)
def test_the_cast_that_loses_them_is_blamed(ops):
    assert losses(through_floats(*ops), inputs=[IDS]) == [("cast", "integers")]
    assert losses(through_floats(*ops), inputs=[IDS % 20]) == []


def test_the_message_gives_an_example():
    (blame,) = comparison(through_floats(BACK), inputs=[IDS]).accuracy.blames
    assert blame.message == "it changes 2 of 8 numbers: 49406 becomes 49408"


def test_a_later_op_that_loses_them_is_blamed_itself():
    text = through_floats("square = ttnn.multiply(cast, cast) : 1x8xbf16", "y = ttnn.typecast(square) : 1x8xi32")
    assert losses(text, inputs=[IDS % 100 + 17]) == [("square", "integers")]


def test_an_index_that_is_one_off_fails_although_the_output_passes():
    text = module({"ids": "1x8xi32", "table": "1000x32xbf16"}, CAST, "y = ttnn.embedding(cast, table) : 1x8x32xbf16")
    smooth = np.linspace(1, 2, 32000, dtype=np.float32).reshape(1000, 32)
    accuracy = comparison(text, inputs=[IDS % 1000 + 1, smooth]).accuracy
    assert accuracy.outputs[0].passed and [blame.place.loc for blame in accuracy.blames] == ["cast"]


def test_float32_loses_large_integers_too():
    assert losses(through_floats(BACK, dtype="f32"), inputs=[IDS]) == []
    assert losses(through_floats(BACK, dtype="f32"), inputs=[IDS + 2**25]) == [("cast", "integers")]


def test_the_reference_says_which_floats_are_integers():
    lowered = through_floats("y = ttnn.neg(cast) : 1x8xbf16")
    as_integers = module({"ids": "1x8xi32"}, "y = ttir.neg(ids) : 1x8xi32")
    assert losses(lowered, as_integers, inputs=[IDS]) == [("cast", "integers")]
    assert losses(lowered, lowered.replace("ttnn", "ttir"), inputs=[IDS]) == []


@pytest.mark.parametrize(
    "ops",
    [
        ["y = ttnn.sqrt(cast) : 1x8xbf16"],
        ["one = ttnn.ones() : 1xbf16", "y = ttnn.ne(cast, one) : 1x8xbf16"],
        ["y = ttnn.logical_not(cast) : 1x8xbf16"],
    ],
    ids=["stays a float", "against a small number", "truth"],
)
def test_rounding_that_no_integer_depends_on_is_no_loss(ops):
    assert blamed(through_floats(*ops), inputs=[IDS]) == []


def test_made_up_integers_show_a_loss():
    assert losses(through_floats(BACK)) == [("cast", "integers")]


@pytest.mark.parametrize(
    ("ops", "least", "most"),
    [
        (["y = ttnn.add(a, b) : 64xi32"], 2**14, 2**15),
        (["y = ttnn.multiply(a, b) : 64xi32"], 2**11, 2**12),
        (["y = ttnn.typecast(a) : 64xui8"], 64, 255),
        (["y = ttnn.logical_left_shift(b, a) : 64xi32"], 0, 8),
        (["y = ttnn.logical_right_shift(b, a) : 64xi32"], 0, 8),
        (["y = ttnn.divide(b, a) : 64xi32"], 0, 8),
        (["y = ttnn.pow_tensor(b, a) : 64xi32"], 0, 8),
        (["y = ttnn.prod(a) : 1xi32"], 0, 8),
        (["cast = ttnn.typecast(a) : 64xf32", "y = ttnn.add(cast, x) : 64xf32"], 0, 8),
        (["at = ttnn.add(a, b) : 64xi32", "y = ttnn.embedding(at, table) : 64x4xf32"], 0, 8),
        (
            [
                "zero = ttnn.zeros() : 1xi32",
                "negative = ttnn.lt(a, zero) : 64xi32",
                "wrapped = ttnn.add(a, b) : 64xi32",
                "at = ttnn.where(negative, wrapped, a) : 64xi32",
                "y = ttnn.embedding(at, table) : 64x4xf32",
            ],
            500,
            1000,
        ),
    ],
)
def test_made_up_integers_are_as_large_as_their_uses_allow(ops, least, most):
    text = module({"a": "64xi32", "b": "64xi32", "x": "64xf32", "table": "1000x4xf32"}, *ops)
    made_up = set_up(text).functions[0].at(0)
    assert least <= made_up.max() < most and made_up.min() < 8
