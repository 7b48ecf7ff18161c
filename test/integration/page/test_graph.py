"""The page of one graph as a whole."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.analysis import OperandCount, register
from support.hostile import NAME, hostile_clash
from support.places import CORPUS, EXAMPLES, needs_corpus
from ttnn_validate import validate
from ttnn_validate.model.failure import Severity
from ttnn_validate.model.report import Standing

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


@pytest.mark.parametrize("graph", [CLASH, pytest.param(CORPUS / "failures/cb_clash_matmul.mlir", marks=needs_corpus)])
def test_a_clash_can_be_understood_from_the_page_alone(show, span, graph):
    page = show(graph)
    expect(page.locator("h1 .verdict")).to_have_text("fail")
    expect(page.locator(".finding")).to_contain_text(re.compile("needs 640 KiB of scratch.*in DRAM", re.DOTALL))
    expect(page.locator("#op-title")).to_contain_text("ttnn.matmul")
    expect(page.locator(".shortfall")).to_contain_text('runs 367 KiB into "residual"')
    expect(page.locator("pre.ir")).to_contain_text("in0_block_w = 8")
    assert span(".clash") == pytest.approx((span(".block.tensor")[0], span(".block.scratch")[1]), abs=1)


def test_warnings_do_not_fold_an_error_away(check, open_reports):
    report = check(CLASH)
    (error,) = report.findings
    warning = replace(error, severity=Severity.WARNING, title="a doubt")
    page = open_reports(replace(report, findings=(warning, warning, warning, error)))
    expect(page.locator(".finding .label:visible")).to_have_text(["error", "warning", "warning"])
    expect(page.locator(".folded summary")).to_have_text("1 more warning")
    expect(page.locator("#op-body p:is(.error, .warning)").first).to_have_class("error")


def test_known_errors_do_not_fold_a_new_warning_away(check, open_reports):
    report = check(CLASH)
    known = replace(report.findings[0], baseline=Standing.KNOWN)
    new = replace(known, severity=Severity.WARNING, baseline=Standing.NEW)
    page = open_reports(replace(report, findings=(known, known, known, known, new)))
    expect(page.locator(".finding .label:visible")).to_have_text(["error", "error", "error", "warning"])
    expect(page.locator(".folded summary")).to_have_text("1 more error")


def test_names_stay_text(show):
    page = show("-", input=hostile_clash())
    visible = NAME.partition("\x1b")[0]
    for place in (".finding h3", "#op-title", ".shortfall", "#ops-rows"):
        expect(page.locator(place)).to_contain_text(visible)
    expect(page.locator("#op-body .where")).to_contain_text("<b>my model</b>.py")
    assert page.evaluate("[window.broken, document.querySelectorAll('img, b').length]") == [None, 0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_readable(check, open_reports, page, scheme):
    page.emulate_media(color_scheme=scheme)
    open_reports(check(CLASH))
    expect(page.locator(".clash")).to_be_visible()
    assert (page.evaluate(CONTRAST, "h1") > 1) == (scheme == "dark")
    for part in ("h1", ".muted", ".verdict", ".label", ".link", "dt.help", ".block.tensor", ".block.scratch", ROWS):
        ratio = page.evaluate(CONTRAST, part)
        assert max(ratio, 1 / ratio) >= 4.5, part


@needs_corpus
@pytest.mark.parametrize("model", ["resnet_hf_O2", "llama_80_layers"])
def test_the_document_stays_small_for_a_large_model(show, model):
    page = show(CORPUS / f"models/{model}.mlir")
    expect(page.locator(ROWS).first).to_be_visible()
    page.evaluate("ops.scrollTop = ops.scrollHeight")
    page.locator(ROWS, has_text="func.return").click()
    expect(page.locator("#op-title")).to_contain_text("func.return")
    assert page.evaluate("charts.data[0].x.length") > 1500
    assert page.evaluate("document.querySelectorAll('*').length") < 1500


def test_ops_are_listed_without_the_memory_run(show):
    page = show(CLASH, "--no-memory")
    expect(page.locator("#op-title")).to_contain_text("mlp.up_proj")
    expect(page.locator("#chart-card")).to_be_hidden()
    expect(page.locator("#ops-head button")).to_have_text(["Step", "Line", "Op", "Location", "Source", "Finding"])
    page.locator(ROWS, has_text="ttnn.multiply").click()
    expect(page.locator("pre.ir")).to_contain_text("ttnn.multiply")


def test_a_new_analysis_adds_its_columns_as_text(open_reports, monkeypatch):
    register(monkeypatch, OperandCount)
    page = open_reports(validate(CLASH, cache=False))
    expect(page.locator("#ops-head")).to_contain_text("Operands")
    expect(page.locator(ROWS, has_text="gated")).to_contain_text("2<b>ttnn.multiply</b>")
    expect(page.locator("#op-body")).to_contain_text("Operands2")
