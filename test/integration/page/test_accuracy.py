"""What the page says of each score: its golden, and where its value came from."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from support.builder import Builder, dram
from support.places import EXAMPLES
from ttnn_validate.model.kernels import KernelUse, OpValues, Reason, Tally

ROWS = "#ops-rows > div"
MLP = EXAMPLES / "mlp.mlir"
REFERENCE = EXAMPLES / "accuracy/attention_ttir.mlir"
TOP_PANEL = "(name) => charts.data.find((trace) => trace.name === name && trace.yaxis === 'y')"


@pytest.fixture
def lowering_bug(check):
    return check(EXAMPLES / "accuracy/lowering_bug.mlir", reference=REFERENCE)


def with_blame(report, **changes):
    (blame,) = report.accuracy.blames
    return replace(report, accuracy=replace(report.accuracy, blames=(replace(blame, **changes),)))


def test_accuracy_is_charted_where_goldens_ran(show):
    page = show(MLP, "--enable-golden")
    expect(page.locator("#charts")).to_contain_text("PCC (emulated values)")
    expect(page.locator(".outputs")).to_contain_text("0.99")
    expect(page.locator("#ops").get_by_role("columnheader", name="PCC")).to_be_visible()
    assert page.evaluate("charts.data.find((trace) => trace.yaxis === 'y3').y.every((pcc) => pcc > 0.99)")


def test_accuracy_is_charted_without_the_memory_run(check, open_reports):
    page = open_reports(check(MLP, memory=False, enable_golden=True))
    page.locator(ROWS, has_text="ttnn.matmul").first.click()
    expect(page.locator(".figures")).to_contain_text("PCC")
    assert set(page.evaluate("charts.data.map((trace) => trace.yaxis)")) == {"y", "y2"}


def test_each_point_says_which_golden_it_is_against(lowering_bug, open_reports):
    page = open_reports(lowering_bug)
    score = page.locator(".score")
    page.locator(ROWS, has_text="weights").click()
    expect(score).to_contain_text("Against the same graph in exact arithmetic")
    expect(score).to_contain_text("Its values are emulated")
    expect(score).to_contain_text("This golden shows only rounding")
    page.locator(ROWS, has_text="context").click()
    expect(score).to_contain_text(f"Against the reference ({REFERENCE})")
    expect(score).to_contain_text("This op is not blamed")
    assert page.evaluate(TOP_PANEL, "against the same graph, exact")["x"] == [4, 5]
    assert page.evaluate(TOP_PANEL, "against the reference")["x"][-1] == 6

    plot = page.locator("#plot-area")
    plot.hover(position={"x": plot.bounding_box()["width"] * 6.5 / 8, "y": 80})
    expect(page.locator("#readout")).to_contain_text("against the reference")
    score.get_by_role("button", name="keys").click()
    expect(page.locator("#op-title")).to_contain_text("ttnn.permute")


def test_a_blamed_op_without_a_score_is_still_marked(lowering_bug, open_reports):
    page = open_reports(with_blame(lowering_bug, against_counterpart=None))
    expect(page.locator("#op-body")).to_contain_text("It is blamed for the mismatch, but has no golden of its own")
    expect(page.locator("#legend")).to_contain_text("the blamed op")
    assert (
        page.evaluate("charts.layout.shapes.filter((shape) => shape.type === 'rect').map(({ x0 }) => x0)") == [2.5] * 2
    )


def test_the_score_that_proved_a_blame_is_charted_at_the_blamed_op(lowering_bug, open_reports):
    page = open_reports(lowering_bug)
    expect(page.locator(".score")).to_contain_text('Against "keys" (ttir.permute, line 3) of the reference')
    expect(page.locator(".score")).to_contain_text("exact arithmetic")
    expect(page.locator(ROWS, has_text="keys")).to_contain_text("-0.059")
    assert page.evaluate(TOP_PANEL, "against the reference")["x"] == [3, 6]


def test_a_given_golden_is_named(check, open_reports, tmp_path):
    graph = Builder()
    text = graph.returning(graph.op("neg", graph.argument(dram(32, 32)), at="negated"))
    values = np.random.default_rng(0).normal(size=(32, 32)).astype(np.float32)
    np.savez(tmp_path / "inputs.npz", arg0=values)
    np.savez(tmp_path / "expected.npz", result0=-values)
    page = open_reports(check(text, inputs=tmp_path / "inputs.npz", golden=tmp_path / "expected.npz"))
    expect(page.locator(".score h4")).to_have_text(f"Against the golden that was given ({tmp_path}/expected.npz)")


def test_values_from_a_kernel_are_told_from_emulated_ones(check, open_reports):
    report = check(MLP, memory=False, enable_golden=True)
    first, second = report.accuracy.ops[:2]
    ops = (
        OpValues(first.step, first.place, computes=True, chip="wormhole_b0"),
        OpValues(second.step, second.place, computes=True, reason=Reason.OVER_BUDGET),
    )
    kernels = KernelUse("wormhole_b0", computing=Tally.of(ops), moving=Tally.of(()), ops=ops)
    accuracy = replace(report.accuracy, values="kernels", kernels=kernels)
    page = open_reports(replace(report, accuracy=accuracy), anchor=f"#step={first.step}")
    expect(page.locator(".score")).to_contain_text("those of its kernel on the simulator of Wormhole")
    page.locator(f"#step-{second.step}").click()
    expect(page.locator(".score")).to_contain_text("Its values are emulated")
    assert page.evaluate(TOP_PANEL, "the op's own error")["marker"]["symbol"][:2] == ["circle", "circle-open"]
