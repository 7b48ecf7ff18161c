"""What decides a verdict, and what is said of each output."""

from dataclasses import replace

import numpy as np
import pytest

from support.numbers import blamed, comparison, config, evaluate, module, normal
from ttnn_validate.golden.arrays import read_arrays
from ttnn_validate.host.chip.formats import round_even
from ttnn_validate.model.accuracy import Tolerance

T = "32x64xbf16"


def locating(golden):
    return replace(read_arrays(golden), outputs_decide=True)


def chain(count, fidelity="lofi"):
    """Matrix products in layers of their own. Each is within the tolerance."""
    attributes = f"{{compute_config = {config(fidelity, fp32=True)}}}"
    ops = [f"h{n + 1} = ttnn.matmul(h{n}, w{n}) {attributes} : {T} @layers.{n}.fc/dot" for n in range(count)]
    return module({"h0": T, **{f"w{n}": "64x64xbf16" for n in range(count)}}, *ops)


def test_an_inner_golden_fails_a_graph_unless_it_only_locates():
    text = module(
        {"x": T, "big": T},
        f"up = ttnn.add(x, big) : {T}",
        f"down = ttnn.subtract(up, big) : {T}",
        f"y = ttnn.multiply(up, big) : {T}",
    )
    x, big = normal(32, 64), round_even(normal(32, 64, seed=1) * 200)
    golden = {"down": x, "y": (x + big) * big}
    assert blamed(text, inputs=[x, big], golden=golden)
    assert not blamed(text, inputs=[x, big], golden=locating(golden))
    assert blamed(text, inputs=[x, big], golden=locating({**golden, "down": -x})) == [("down", "lowering")]


def test_an_inner_op_that_is_plainly_wrong_stays_an_error():
    text = module({"x": T}, f"shares = ttnn.softmax(x) {{dimension = 1}} : {T}", f"y = ttnn.add(x, shares) : {T}")
    x = round_even(normal(32, 64) * 8 + 200)
    (shares,) = evaluate(module({"x": T}, f"y = ttnn.softmax(x) {{dimension = 1}} : {T}"), x)
    accuracy = comparison(text, inputs=[x], golden=locating({"shares": shares, "y": x + shares})).accuracy
    assert accuracy.outputs[0].passed and [blame.place.loc for blame in accuracy.blames] == ["shares"]


def test_each_output_has_what_plain_rounding_would_lose():
    inputs = [normal(32, 64), normal(64, 64), normal(64, 64, seed=1)]
    exact = inputs[0] @ inputs[1] @ inputs[2]
    rounded = round_even(round_even(inputs[0] @ inputs[1]) @ inputs[2])
    (output,) = comparison(chain(2), inputs=inputs).accuracy.outputs
    assert output.bf16_alone.rel_rms == pytest.approx(np.linalg.norm(rounded - exact) / np.linalg.norm(exact), 1e-3)
    assert output.rel_rms > 10 * output.bf16_alone.rel_rms


def test_a_spread_loss_blames_no_op_and_lists_its_shares():
    (blame,) = comparison(chain(8)).accuracy.blames
    assert (blame.loss, blame.place.op, len(blame.contributors)) == ("spread", "func.return", 8)
    assert [(share.name, share.ops) for share in blame.by_op_type] == [("ttnn.matmul", 8)]
    assert blame.by_op_type[0].share == pytest.approx(1)
    assert len(blame.by_layer) == 5
    for share in blame.by_layer:
        assert share.name in {f"layers.{n}" for n in range(8)} and share.share == pytest.approx(1 / 8, abs=0.05)


def test_an_op_stands_out_by_what_reaches_the_output():
    text = chain(4, "hifi4").replace("hifi4", "lofi", 1)
    assert blamed(text, tolerance=Tolerance(rel_rms=0.015)) == [("layers.0.fc/dot", "precision")]


def test_one_rounding_is_not_blamed_for_what_another_op_makes_of_it():
    text = module({"x": T, "big": T}, f"up = ttnn.add(x, big) : {T}", f"y = ttnn.subtract(up, big) : {T}")
    (blame,) = comparison(text, inputs=[normal(32, 64), round_even(normal(32, 64, seed=1) * 200)]).accuracy.blames
    assert (blame.loss, blame.place.loc) == ("magnified", "y")
    assert '"up"' in blame.details[1] and "float32" in blame.details[-1]


CENTRED = (
    "mean = ttnn.mean(dy) {dim_arg = [0]} : 1x64xbf16",
    "dx = ttnn.subtract(dy, mean) : 96x64xbf16",
    "bias = ttnn.sum(dx) {dim_arg = [0]} : 1x64xbf16",
    "flat = ttnn.reshape(bias) : 64xbf16",
    "y = ttnn.multiply(flat, rate) : 64xbf16",
)


def test_a_gradient_that_is_zero_is_judged_by_its_terms():
    text = module({"dy": "96x64xbf16", "rate": "1xbf16"}, *CENTRED)
    for golden in (None, [np.zeros(64, np.float32)]):
        accuracy = comparison(text, inputs=[normal(96, 64) + 1, np.float32([0.5])], golden=golden).accuracy
        assert not accuracy.blames and "size of its terms" in accuracy.outputs[0].remark
        assert 0 < accuracy.outputs[0].rel_rms < 0.01


def test_it_still_fails_a_golden_that_is_not_zero():
    text = module({"dy": "96x64xbf16", "rate": "1xbf16"}, *CENTRED)
    assert blamed(text, inputs=[normal(96, 64), np.float32([0.5])], golden=[normal(64) * 5])


@pytest.mark.parametrize("offset", [1e3, 1e6])
def test_a_small_result_of_large_terms_must_be_right(offset):
    text = module({"x": T, "big": "1xbf16"}, f"up = ttnn.add(x, big) : {T}", f"y = ttnn.subtract(up, big) : {T}")
    assert blamed(text, inputs=[normal(32, 64), np.float32([offset])])


@pytest.mark.parametrize(("rows", "passes"), [(8, False), (512, True)])
def test_rows_that_alone_are_wrong_are_named(rows, passes):
    x = normal(rows, 64)
    golden = -x
    golden[[3, 5]] = 0
    result = comparison(
        module({"x": f"{rows}x64xbf16"}, f"y = ttnn.neg(x) : {rows}x64xbf16"), inputs=[x], golden=[golden]
    )
    (output,) = result.accuracy.outputs
    (failure,) = result.failures
    said = failure.message if passes else result.accuracy.blames[0].details[0]
    assert (output.passed, output.wrong_rows, failure.severity == "warning") == (passes, (3, 5), passes)
    assert f"only 2 of its {rows} rows are wrong: 3 and 5" in said


def test_no_rows_are_named_if_all_are_near_the_limit():
    (output,) = comparison(chain(5)).accuracy.outputs
    assert 0.08 < output.rel_rms < 0.15 and output.wrong_rows == ()


def test_the_first_of_many_ops_that_fail_alone_does_not_stand_out():
    (blame,) = comparison(chain(8), tolerance=Tolerance(rel_rms=0.01)).accuracy.blames
    assert blame.loss == "spread"
