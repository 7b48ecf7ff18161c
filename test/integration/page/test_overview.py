"""The page of a folder."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.faults import fault, passing
from support.hostile import NAME, hostile_clash
from support.places import EXAMPLES, run
from ttnn_validate import Report
from ttnn_validate.model.errors import InputError

CLASH = EXAMPLES / "cb_clash.mlir"
GRAPHS = "#graphs tbody tr:visible"
NAMES = f"{GRAPHS} a"


@pytest.fixture
def reports(check):
    return [
        replace(check(EXAMPLES / "mlp.mlir", enable_golden=True), file="night/mlp.mlir"),
        replace(check(CLASH), file="night/clash.mlir"),
        Report.invalid("night/broken.mlir", InputError("it is no module")),
        replace(check(fault("huge")), file="night/more/huge.mlir"),
    ]


def test_it_opens_on_totals_and_a_row_for_each_graph(reports, open_reports):
    page = open_reports(*reports)
    expect(page.locator("h1:visible")).to_have_text("invalid 4 graphs in night/")
    expect(page.locator(".totals .tile")).to_have_text(["1 invalid", "2 fail", "1 pass"])
    expect(page.locator(NAMES)).to_have_text(["broken.mlir", "clash.mlir", "more/huge.mlir", "mlp.mlir"])
    broken, clash, huge, mlp = page.locator(GRAPHS).all()
    expect(broken).to_contain_text("it is no module")
    expect(clash).to_contain_text("cb_clash at ttnn.matmul")
    expect(clash.locator("td.error")).to_have_text("1,664 KiB")
    expect(clash).to_contain_text("not checked")
    expect(huge.locator("td.error")).to_contain_text("GiB")
    expect(mlp.locator("td").last).to_have_text(f"{reports[0].accuracy.outputs[0].rel_rms:.3g}")
    expect(page.locator("#explorer")).to_be_hidden()


def test_graphs_are_narrowed_and_sorted(reports, open_reports):
    page = open_reports(*reports)
    page.locator(".totals .tile", has_text="fail").click()
    expect(page.locator(NAMES)).to_have_text(["clash.mlir", "more/huge.mlir"])
    page.locator("#causes").get_by_role("button", name="dram_oom").click()
    expect(page.locator(NAMES)).to_have_text(["more/huge.mlir"])
    page.get_by_role("button", name="Show all").click()
    page.get_by_role("button", name="DRAM peak").click()
    expect(page.locator(NAMES)).to_have_text(["more/huge.mlir", "clash.mlir", "mlp.mlir", "broken.mlir"])
    page.get_by_role("button", name="DRAM peak").click()
    expect(page.locator(NAMES)).to_have_text(["mlp.mlir", "clash.mlir", "more/huge.mlir", "broken.mlir"])
    page.fill("#graph-search", "MATMUL clash")
    expect(page.locator("#graph-count")).to_have_text("1 of 4 graphs")


def test_every_graph_has_an_address_and_back_returns_to_the_overview(reports, open_reports):
    page = open_reports(*reports)
    page.locator(GRAPHS).get_by_text("its buffers collide").click()
    expect(page.locator("#op-title")).to_contain_text("mlp.up_proj")
    page.locator("#next").click()
    expect(page).to_have_url(re.compile("#graph=1&step=8$"))
    page.get_by_role("link", name="All graphs").click()
    page.get_by_role("link", name="broken.mlir").click()
    expect(page.locator("h1:visible")).to_contain_text("broken.mlir")
    expect(page).to_have_url(re.compile("#graph=2$"))
    expect(page.locator("#explorer")).to_be_hidden()
    page.go_back()
    expect(page.get_by_role("link", name="broken.mlir")).to_be_focused()
    page.go_back()
    expect(page.locator("#op-title:visible")).to_contain_text("mlp.act")
    page.goto(page.url.replace("graph=1&step=8", "graph=3"))
    expect(page.locator("#op-title")).to_contain_text("ttnn.repeat")
    page.goto(page.url.replace("graph=3", "graph=9"))
    expect(page.locator("#overview")).to_be_visible()


def test_a_graph_is_chosen_by_keyboard(reports, open_reports):
    page = open_reports(*reports)
    page.focus("#graph-search")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1:visible")).to_contain_text("clash.mlir")


def test_it_says_what_is_new_gone_and_skipped(show, tmp_path):
    night = tmp_path / "night"
    night.mkdir()
    before = {"known": fault("rank"), "mended": fault("blocks"), "worse": passing(), "dropped": passing(5)}
    for name, text in before.items():
        (night / f"{name}.mlir").write_text(text)
    run("night", "--json", "baseline.json", cwd=tmp_path)
    (night / "dropped.mlir").unlink()
    (night / "mended.mlir").write_text(passing(2))
    (night / "worse.mlir").write_text(fault("l1_oom"))
    shutil.copy(EXAMPLES / "accuracy/attention_ttir.mlir", night)

    page = show("night", "--baseline", "baseline.json", cwd=tmp_path)
    entries = ["new worse.mlir.*l1_oom", "gone mended.mlir.*program_config", "gone night/dropped.mlir"]
    expect(page.locator("#since .list p")).to_have_text([re.compile(entry) for entry in entries])
    expect(page.locator(NAMES)).to_have_text(["worse.mlir", "known.mlir", "mended.mlir"])
    page.get_by_role("heading", name="Skipped").click()
    expect(page.locator(".left-out p:visible")).to_have_text(re.compile("attention_ttir.mlir.*TTIR", re.DOTALL))
    page.locator(".totals .tile", has_text="new").click()
    expect(page.locator(NAMES)).to_have_text(["worse.mlir"])
    page.locator("#since").get_by_role("link", name="worse.mlir").click()
    expect(page.locator("#op-title")).to_have_text("ttnn.exp bad")


def test_names_stay_text(check, open_reports):
    hostile = replace(check(hostile_clash()), file=NAME)
    skipped = Report.invalid(NAME, InputError(NAME))
    page = open_reports(hostile, replace(hostile, file="other"), skipped=[skipped], only_in_old=[hostile])
    visible = NAME.partition("\x1b")[0]
    expect(page.locator(".left-out")).to_contain_text([visible, visible])
    page.locator(NAMES, has_text=visible).click()
    expect(page.locator("#op-title")).to_contain_text(visible)
    assert page.evaluate("[window.broken, document.querySelectorAll('img, b').length]") == [None, 0]


def test_a_narrow_window_needs_no_scrolling_sideways(reports, open_reports, page):
    page.set_viewport_size({"width": 800, "height": 900})
    open_reports(*reports, replace(reports[1], file="night/" + "long_name" * 30))
    assert page.evaluate("document.documentElement.scrollWidth") <= 800


def test_five_hundred_graphs_are_packed_and_only_the_chosen_one_is_read(check, open_reports, tmp_path):
    report = check(passing(100))
    page = open_reports(*(replace(report, file=f"graph{number}.mlir") for number in range(500)))
    expect(page.locator("#graph-count")).to_have_text("500 of 500 graphs")
    assert page.evaluate("window.Plotly") is None
    ir_bytes = 500 * sum(len(row.ir) for row in report.steps)
    assert (tmp_path / "report.html").stat().st_size < ir_bytes
    page.fill("#graph-search", "graph499")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("101 of 202 steps")
