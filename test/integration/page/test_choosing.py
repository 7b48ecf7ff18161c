"""Choosing an op: in the charts, in the table, by search, by keyboard and by address."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.builder import Builder, dram, l1, per_core
from support.faults import fault
from support.places import EXAMPLES

CLASH = EXAMPLES / "cb_clash.mlir"
ROWS = "#ops-rows > div"
CHOSEN_ROW = '#ops-rows > [aria-selected="true"]'
RANGE = "charts.layout.xaxis.range"
LONG_NAME = "model." + "layers.0.self_attn." * 12 + "spike"
PAST_ANY_CLICK = 2000
"""Milliseconds of the page's own clock, after which no click is waiting."""


def long_graph_with_a_spike():
    graph = Builder(source="model.py")
    value = graph.argument(dram(32, 32))
    large = graph.argument(dram(*per_core(600)))
    for number in range(800):
        if number == 333:
            graph.free(graph.op("neg", large, to=l1(*per_core(600)), at=LONG_NAME))
        value, old = graph.op("relu", value, at=f"relu{number}"), value
        graph.free(old)
    return graph.returning(value)


@pytest.fixture(scope="module")
def long(check):
    return check(long_graph_with_a_spike())


def point(page, share):
    """A point in the top panel, at this share of its width."""
    plot = page.locator("#plot-area")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    return box["x"] + share * box["width"], box["y"] + 80


def drag(page, start, end):
    page.mouse.move(*point(page, start))
    page.mouse.down()
    page.mouse.move(*point(page, end), steps=3)
    page.mouse.up()


def test_an_op_is_chosen_from_the_chart_the_table_a_link_or_the_keyboard(check, open_reports, span):
    page = open_reports(check(CLASH), anchor="#step=8")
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
    page.mouse.click(*point(page, 5.9 / 16))
    expect(title).to_contain_text("ttnn.sigmoid")
    # The cursor is ours and the mark is the chart library's, and both must have the same idea of where a step is.
    page.get_by_text("Show this op").click()
    assert span("#cursor")[0] == pytest.approx(sum(span("#charts .point")) / 2, abs=2)


@pytest.mark.parametrize("pixels_off", [-3, 0, 3])
def test_a_click_near_a_spike_takes_the_spike(long, open_reports, pixels_off):
    page = open_reports(long, anchor="#step=0")
    spike = next(row.step for row in long.steps if row.place.loc == LONG_NAME)
    x, y = point(page, (spike + 0.5) / len(long.steps))
    page.mouse.click(x + pixels_off, y)
    expect(page.locator("#op-title")).to_have_text(f"ttnn.neg {LONG_NAME}")


@pytest.mark.parametrize("pause", [0, PAST_ANY_CLICK], ids=["quick", "slow"])
def test_a_double_click_zooms_out_to_the_shown_graph_and_keeps_the_op(check, long, open_reports, page, pause):
    page.clock.install()
    open_reports(check(CLASH), long, anchor="#graph=0")
    drag(page, 0.2, 0.6)
    page.evaluate("location.hash = '#graph=1&step=700'")
    expect(page.locator("#op-body")).to_contain_text("step 700")
    whole = [-0.5, len(long.steps) - 0.5]
    assert page.evaluate(RANGE) == whole

    drag(page, 0.25, 0.5)
    assert page.evaluate(RANGE) == pytest.approx([len(long.steps) / 4, len(long.steps) / 2], abs=5)
    page.mouse.click(*point(page, 0.1))
    page.clock.run_for(pause)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.clock.run_for(PAST_ANY_CLICK)
    assert page.evaluate(RANGE) == whole
    assert "step 700" in page.locator("#op-body").text_content()


def test_a_zoomed_chart_follows_the_chosen_op(long, open_reports):
    page = open_reports(long)
    drag(page, 0.1, 0.2)
    page.locator("#ops").press("End")
    expect(page.locator("#cursor")).to_be_visible()
    first, last = page.evaluate(RANGE)
    assert first > 0.8 * last and last == len(long.steps) - 0.5
    page.get_by_role("button", name="Zoom out").click()
    assert page.evaluate(RANGE)[0] == -0.5


def test_search_finds_what_the_page_prints(check, open_reports):
    page = open_reports(check(CLASH))
    for query in ("model.py:42", "model.py:42:9", "cb_clash.mlir:13", "line 13", "13", "42", "step 7", "collide"):
        page.fill("#search", query)
        expect(page.locator(ROWS).first, query).to_contain_text("mlp.up_proj")
    page.fill("#search", "MATMUL down")
    expect(page.locator(ROWS)).to_have_text([re.compile("mlp.down_proj")])
    page.fill("#search", "line 19")
    expect(page.locator(ROWS)).to_have_text([re.compile("ttnn.deallocate")])
    for query in ("model.py:4", "line 1", "(["):
        page.fill("#search", query)
        expect(page.locator("#count"), query).to_have_text("0 of 16 steps")


def test_the_table_is_sorted(check, open_reports):
    page = open_reports(check(CLASH))
    page.get_by_role("columnheader", name="L1 headroom").click()
    expect(page.locator(ROWS).first).to_contain_text("367 KiB short")


def test_rows_and_search_results_are_chosen_by_keyboard(long, open_reports):
    page = open_reports(long)
    title = page.locator("#op-title")
    expect(title).to_contain_text("spike")
    page.keyboard.press("/")
    page.keyboard.type("relu79")
    page.keyboard.press("Enter")
    expect(title).to_have_text("ttnn.relu relu79")
    page.fill("#search", "relu")
    for key, name in (("Enter", "relu0"), ("Enter", "relu1"), ("ArrowDown", "relu2"), ("ArrowUp", "relu1")):
        page.keyboard.press(key)
        expect(title).to_have_text(f"ttnn.relu {name}")

    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.locator("#ops")).to_be_focused()
    for key, name in (("End", "relu799"), ("ArrowUp", "relu798"), ("Home", "relu0"), ("PageDown", "relu16")):
        page.keyboard.press(key)
        expect(title).to_have_text(f"ttnn.relu {name}")
        expect(page.locator(CHOSEN_ROW)).to_contain_text(name)
        expect(page.locator(CHOSEN_ROW)).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator("#inspector")).to_be_focused()


def test_a_link_works_in_an_open_tab_and_back_returns_to_the_last_op(check, open_reports):
    page = open_reports(check(CLASH))
    title = page.locator("#op-title")
    expect(title).to_contain_text("mlp.up_proj")
    page.goto(page.url + "#step=5")
    expect(title).to_contain_text("ttnn.sigmoid")
    page.locator(ROWS, has_text="ttnn.multiply").click()
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    for words in ("ttnn.multiply", "ttnn.sigmoid", "mlp.up_proj"):
        page.go_back()
        expect(title).to_contain_text(words)
    page.go_forward()
    expect(title).to_contain_text("ttnn.sigmoid")


def test_a_key_that_is_held_down_leaves_the_address_at_the_last_op(long, open_reports):
    page = open_reports(long, anchor="#step=2")
    expect(page.locator("#op-title")).to_contain_text("relu0")
    for _ in range(5):
        page.keyboard.down("ArrowRight")
    page.keyboard.up("ArrowRight")
    expect(page).to_have_url(re.compile("#step=12$"))


@pytest.mark.parametrize("anchor", ["#step=999", "#step=-1", "#step=length", "#graph=7&step=x", "#%"])
def test_an_address_that_names_nothing_opens_the_usual_op(check, open_reports, anchor):
    expect(open_reports(check(CLASH), anchor=anchor).locator("#op-title")).to_contain_text("mlp.up_proj")


@pytest.mark.parametrize(("name", "options"), [("clash", {}), ("dtype", {"enable_golden": True}), ("huge", {})])
def test_a_narrow_window_cuts_off_neither_headroom_nor_findings(check, open_reports, page, span, name, options):
    report = check(fault(name), **options)
    open_reports(replace(report, file=LONG_NAME))
    expect(page.locator(CHOSEN_ROW)).to_be_visible()
    page.set_viewport_size({"width": 800, "height": 900})
    expect(page.get_by_role("columnheader", name="Scratch")).to_have_count(0)
    headings = page.locator("#ops").get_by_role("columnheader").all_text_contents()
    for heading in ("L1 headroom", "Finding"):
        cell = f"{CHOSEN_ROW} > :nth-child({headings.index(heading) + 1})"
        assert span(cell)[1] <= span("#ops")[1]
        assert page.locator(cell).evaluate("(cell) => cell.scrollWidth <= cell.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= 800


def test_a_long_location_has_a_tooltip(long, open_reports):
    cell = open_reports(long).locator(CHOSEN_ROW).get_by_text("spike")
    expect(cell).to_have_attribute("title", LONG_NAME)
