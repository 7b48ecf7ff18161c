import re

import pytest
from playwright.sync_api import expect

from support.analysis import OperandCount, register
from support.faults import fault
from support.hostile import NAME, hostile_clash
from support.places import CORPUS, EXAMPLES, needs_corpus, run
from ttnn_validate import validate
from ttnn_validate.reports.html.page import html_report

CLASH = EXAMPLES / "cb_clash.mlir"
ROWS = "#ops-rows > div"
CONTRAST = """(selector) => {
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const node = document.querySelector(selector);
  let behind = node;
  while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  return luminance(getComputedStyle(node).color) / luminance(getComputedStyle(behind).backgroundColor);
}"""


@pytest.fixture
def show(page, tmp_path):
    def show(*arguments, anchor="", **settings):
        run(*arguments, "--html", tmp_path / "report.html", **settings)
        page.goto((tmp_path / "report.html").as_uri() + anchor)
        return page

    page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
    yield show
    assert (page.errors, page.refused) == ([], [])


def span(locator):
    box = locator.bounding_box()
    return box["x"], box["x"] + box["width"]


@pytest.mark.parametrize("graph", [CLASH, pytest.param(CORPUS / "failures/cb_clash_matmul.mlir", marks=needs_corpus)])
def test_a_clash_can_be_understood_from_the_page_alone(show, graph):
    page = show(graph)
    expect(page.locator("h1 .verdict")).to_have_text("fail")
    expect(page.locator(".finding")).to_contain_text(re.compile("needs 640 KiB of scratch.*in DRAM", re.DOTALL))
    expect(page.locator("#op-title")).to_contain_text("ttnn.matmul")
    expect(page.locator(".shortfall")).to_contain_text('runs 367 KiB into "residual"')
    expect(page.locator("pre.ir")).to_contain_text("in0_block_w = 8")
    scratch, tensor = span(page.locator(".block.scratch")), span(page.locator(".block.tensor").first)
    assert span(page.locator(".clash")) == pytest.approx((tensor[0], scratch[1]), abs=1)
    assert page.evaluate("charts.data.filter((trace) => trace.name === 'error').map((trace) => trace.yaxis)") == [
        "y",
        "y2",
    ]


def test_an_op_is_chosen_from_the_chart_the_table_a_link_or_the_keyboard(show):
    page = show(CLASH, anchor="#step=8")
    title = page.locator("#op-title")
    expect(title).to_contain_text("mlp.act")
    page.keyboard.press("ArrowRight")
    expect(title).to_contain_text("mlp.down_proj")
    page.locator("#op-body").get_by_role("button", name="residual").first.click()
    expect(title).to_contain_text("ttnn.add")
    page.locator(ROWS, has_text="ttnn.multiply").click()
    expect(title).to_contain_text("gated")
    page.get_by_text("Show this op").click()
    expect(title).to_contain_text("mlp.up_proj")
    plot = page.locator(".nsewdrag").first
    box = plot.bounding_box()
    plot.click(position={"x": box["width"] * 5.5 / 16, "y": 20}, delay=200, force=True)
    expect(title).to_contain_text("ttnn.sigmoid")
    assert span(page.locator("#cursor"))[0] == pytest.approx(span(plot)[0] + box["width"] * 5.5 / 16, abs=2)


def test_the_table_is_searched_and_sorted(show):
    page = show(CLASH)
    page.fill("#search", "MATMUL down")
    expect(page.locator(ROWS)).to_have_text([re.compile("mlp.down_proj")])
    page.fill("#search", "")
    page.get_by_role("columnheader", name="Headroom").click()
    expect(page.locator(ROWS).first).to_contain_text("367 KiB short")


def test_an_allocation_that_fits_no_gap_is_drawn(show):
    page = show("-", input=fault("fragmentation"))
    expect(page.locator(".shortfall")).to_contain_text("The widest gap is")
    assert span(page.locator(".clash"))[1] == pytest.approx(span(page.locator(".block.refused"))[1], abs=1)


def test_names_stay_text(show):
    page = show("-", input=hostile_clash())
    visible = NAME.partition("\x1b")[0]
    for place in (".finding h3", "#op-title", ".shortfall", "#ops-rows"):
        expect(page.locator(place)).to_contain_text(visible)
    expect(page.locator("#op-body .where")).to_contain_text("<b>my model</b>.py")
    assert page.evaluate("[window.broken, document.querySelectorAll('img, b').length]") == [None, 0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_readable(show, page, scheme):
    page.emulate_media(color_scheme=scheme)
    show(CLASH)
    assert (page.evaluate(CONTRAST, "h1") > 1) == (scheme == "dark")
    for part in ("h1", ".muted", ".verdict", ".label", ".link", "dt.help", ".block.tensor", ".block.scratch", ROWS):
        ratio = page.evaluate(CONTRAST, part)
        assert max(ratio, 1 / ratio) >= 4.5, part


def test_accuracy_is_charted_where_goldens_ran(show):
    page = show(EXAMPLES / "mlp.mlir", "--enable-golden")
    expect(page.locator("#charts")).to_contain_text("PCC (emulated values)")
    expect(page.locator(".outputs")).to_contain_text("0.99")
    expect(page.locator("#ops").get_by_role("columnheader", name="PCC")).to_be_visible()
    assert page.evaluate("charts.data.find((trace) => trace.yaxis === 'y3').y.every((pcc) => pcc > 0.99)")


def test_several_graphs_share_a_page_that_opens_at_the_worst(show, tmp_path):
    (tmp_path / "broken.mlir").write_text("{")
    page = show(EXAMPLES / "mlp.mlir", tmp_path / "broken.mlir", CLASH)
    expect(page.locator("h1:visible")).to_contain_text("broken.mlir")
    expect(page.locator("#explorer")).to_be_hidden()
    page.locator("nav button").nth(2).click()
    expect(page.locator("#op-title")).to_contain_text("mlp.up_proj")
    page.locator("nav button").first.click()
    expect(page.locator(".clash")).to_have_count(0)


@needs_corpus
@pytest.mark.parametrize("model", ["resnet_hf_O2", "llama_80_layers"])
def test_the_document_stays_small_for_a_large_model(show, model):
    page = show(CORPUS / f"models/{model}.mlir")
    page.evaluate("ops.scrollTop = ops.scrollHeight")
    page.locator(ROWS, has_text="func.return").click()
    expect(page.locator("#op-title")).to_contain_text("func.return")
    assert page.evaluate("charts.data[0].x.length") > 1500
    assert page.evaluate("document.querySelectorAll('*').length") < 1500


def test_ops_are_listed_without_the_memory_run(show):
    page = show(CLASH, "--no-memory")
    expect(page.locator("#op-title")).to_contain_text("mlp.up_proj")
    expect(page.locator("#chart-card")).to_be_hidden()
    expect(page.locator("#ops-head button")).to_have_text(["Step", "Line", "Op", "Location", "Finding"])
    page.locator(ROWS, has_text="ttnn.multiply").click()
    expect(page.locator("pre.ir")).to_contain_text("ttnn.multiply")


def test_accuracy_is_charted_without_the_memory_run(show):
    page = show(EXAMPLES / "mlp.mlir", "--no-memory", "--enable-golden")
    page.locator(ROWS, has_text="ttnn.matmul").first.click()
    expect(page.locator(".figures")).to_contain_text("PCC")
    assert {trace["yaxis"] for trace in page.evaluate("charts.data.map(({ yaxis }) => ({ yaxis }))")} == {"y", "y2"}


def test_a_new_analysis_adds_its_columns_as_text(page, tmp_path, monkeypatch):
    register(monkeypatch, OperandCount)
    (tmp_path / "report.html").write_text(html_report([validate(CLASH, cache=False)]))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#ops-head")).to_contain_text("Operands")
    expect(page.locator(ROWS, has_text="gated")).to_contain_text("2<b>ttnn.multiply</b>")
    assert page.errors == []
