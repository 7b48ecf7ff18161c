"""What the page shows of memory: the request that was refused, sizes, and how long tensors live."""

import random
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.faults import fault
from support.places import CORPUS, EXAMPLES, needs_corpus
from ttnn_validate.model.memory import Usage
from ttnn_validate.model.wording import size

FAULTS = [
    ("huge", "DRAM", "The widest gap is 3.6"),
    ("padding", "DRAM", "widest gap is"),
    ("l1_small", "L1_SMALL", "widest gap is"),
    ("l1_oom", "L1", "too small for an allocation of 700 KiB"),
    ("fragmentation", "L1", "too small for an allocation of 780 KiB"),
    ("clash", "L1", 'into "culprit"'),
    ("long_rows", "L1", "past the end of L1 and L1_SMALL together"),
    ("conv_overflow", "L1", "The scratch runs"),
]
OF_THE_CORPUS = [
    ("dram_oom_huge_broadcast", "DRAM", "4.01 GiB too small for an allocation of 16.00 GiB"),
    ("cb_overflow_concat", "L1", "687 KiB past the end"),
    ("cb_overflow_big_window_pool", "L1", "does not say how much more"),
]
CASES = [pytest.param(fault(name), memory, words, id=name) for name, memory, words in FAULTS] + [
    pytest.param(CORPUS / f"failures/{name}.mlir", memory, words, id=name, marks=needs_corpus)
    for name, memory, words in OF_THE_CORPUS
]
PANELS_OF = "(name) => charts.data.filter((trace) => trace.name === name).map((trace) => trace.yaxis)"


@pytest.mark.parametrize(("graph", "memory", "words"), CASES)
def test_the_page_opens_on_the_memory_that_ran_out(check, open_reports, span, graph, memory, words):
    page = open_reports(check(graph))
    expect(page.locator(".peaks .tile").first).to_contain_text(f"{memory} peak: it ran out")
    expect(page.locator("#op-body h4").first).to_have_text(re.compile(f"^{memory} of one .*, when it failed"))
    expect(page.locator("#op-body .figures > div").first).to_have_class("over")
    expect(page.locator(".shortfall")).to_contain_text(words)
    assert span(".clash")[1] == pytest.approx(span(".block.refused, .block.scratch")[1], abs=3)
    assert re.match(f"{memory}[ ,]", page.evaluate("charts.layout.annotations[0].text"))
    assert page.evaluate(PANELS_OF, "refused") == page.evaluate(PANELS_OF, "error") == ["y"]


def test_a_refused_request_in_dram_has_the_size_that_the_finding_gives(check, open_reports):
    report = check(fault("huge"))
    needed = re.match(r"needs (.*) of DRAM", report.findings[0].explanation)[1]
    expect(open_reports(report).locator(".block.refused")).to_have_text(f"wanted {needed}")


def test_a_refusal_without_figures_does_not_look_healthy(check, open_reports):
    report = check(fault("huge"))
    ops = tuple(replace(op, dram=Usage(op.dram.allocated, op.dram.allocated)) for op in report.memory.ops)
    page = open_reports(replace(report, memory=replace(report.memory, ops=ops)))
    expect(page.locator(".shortfall")).to_contain_text("does not say how much it wanted")
    expect(page.locator(".block.refused")).to_have_count(0)


def test_the_scripts_spell_sizes_as_the_findings_do(check, open_reports):
    page = open_reports(check(EXAMPLES / "mlp.mlir"))
    halves = [unit * eighths // 8 for unit in (1 << 10, 1 << 20, 1 << 30) for eighths in range(8 * 1024 + 9)]
    chance = random.Random(0)
    counts = [*halves, *(chance.randrange(1 << chance.randrange(1, 40)) for _ in range(2000))]
    spelled = page.evaluate("(counts) => JSON.parse(counts).map(bytes).join('|')", str(counts))
    assert spelled.split("|") == [size(count) for count in counts]


def test_a_tensor_lives_until_a_line_only_if_that_line_frees_it(check, open_reports):
    report = check(EXAMPLES / "cb_clash.mlir")
    page = open_reports(report)
    lifetimes = re.findall(r'"(\w+)" \(.*?\) holds .*? (until line \d+)', "\n".join(report.findings[0].notes))
    assert len(lifetimes) == 2
    for name, until in lifetimes:
        expect(page.locator(".blocks tr:visible", has_text=name)).to_contain_text(until)
    page.locator("#op-body").get_by_role("button", name="line 19").click()
    expect(page.locator("#op-title")).to_contain_text("ttnn.deallocate")


def test_a_tensor_that_is_never_freed_has_its_last_use_too(check, open_reports):
    report = check(fault("l1_oom"))
    last_use = next(row.place.line for row in report.steps if row.place.op == "ttnn.add")
    row = open_reports(report).locator(".blocks tr:visible", has_text="culprit")
    words = f"until its function returns; it is last used on line {last_use}"
    expect(row).to_contain_text(words)
    assert words in report.findings[0].notes[0]
