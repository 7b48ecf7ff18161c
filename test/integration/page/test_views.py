"""The views of `--compare` and of `--choose-formats`."""

import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from support.builder import Builder, dram, l1
from support.numbers import config, normal
from support.places import EXAMPLES

ROWS = "#ops-rows > div"
NIGHTLY = EXAMPLES / "nightly"
GAINS = {"loud.weight": 1.0, "quiet.weight": 0.002}


def test_a_comparison_leads_to_the_op_whose_error_has_grown(show, tmp_path):
    old = shutil.copytree(NIGHTLY / "monday", tmp_path / "monday")
    shutil.copy(EXAMPLES / "mlp.mlir", old / "retired.mlir")
    page = show(NIGHTLY / "tuesday", "--compare", old, "--enable-golden")
    changes = ["no change", "The old compile does not have it", re.compile(r"error 0\.00\d+ → 0\.02.*2 differences")]
    expect(page.locator("#graphs .changes")).to_contain_text(changes)
    expect(page.locator(".left-out", has_text="Only in the old compile")).to_contain_text("retired.mlir")

    page.get_by_role("link", name="ttnn_mlp").click()
    view = page.locator(".comparison:visible")
    expect(view.locator(".tile.worse").first).to_contain_text("Relative RMS of output 0")
    expect(view.locator(".growth")).to_contain_text('the error starts to grow at "dot.7"')
    expect(view.locator(".differences td.new").first).to_have_text("math_fidelity=lofi")
    expect(page.locator("#op-body .change").first).to_contain_text("math_fidelity=hifi2 → math_fidelity=lofi")
    page.locator(ROWS, has_text="tanh").click()
    expect(page.locator("#op-body .change")).to_have_count(0)
    view.get_by_role("button", name="Show where it starts").click()
    expect(page.locator("#op-title")).to_contain_text("dot.7")
    page.fill("#search", "changed")
    expect(page.locator(ROWS)).to_have_text([re.compile("dot.7")])


def test_a_comparison_shows_layouts_counts_and_peaks(show, tmp_path):
    for name, kept_in, more_ops in (("old", dram, 0), ("new", l1, 2)):
        graph = Builder()
        value = graph.op("relu", graph.argument(dram(1024, 1024)), to=kept_in(1024, 1024), at="moved")
        value = graph.op("exp", value, to=dram(1024, 1024), at="last")
        for number in range(more_ops):
            value = graph.op("neg", value, at=f"added{number}")
        (tmp_path / f"{name}.mlir").write_text(graph.returning(value))
    page = show("new.mlir", "--compare", "old.mlir", anchor="#step=0", cwd=tmp_path)
    expect(page.locator(".op-counts td")).to_have_text(["ttnn.neg", "0", "2", "+2"])
    expect(page.locator(".tile.worse", has_text="L1 peak")).to_contain_text("32 KiB more")
    row = page.locator(".differences tr", has_text="ttnn.relu")
    expect(row).to_contain_text(re.compile("DRAM.*L1"))
    row.get_by_role("button").click()
    expect(page.locator("#op-title")).to_contain_text("moved")


@pytest.fixture
def choose(show, tmp_path):
    """Chooses formats for the sum of two products, of which one hardly counts."""
    graph = Builder()
    x = graph.argument(dram(128, 64), "x")
    products = [graph.matmul(x, graph.argument(dram(64, 64), name), compute_config=config(fp32=True)) for name in GAINS]
    (tmp_path / "model.mlir").write_text(graph.returning(graph.op("add", *products)))
    weights = {name: normal(64, 64, seed=seed) * gain for seed, (name, gain) in enumerate(GAINS.items())}
    np.savez(tmp_path / "inputs.npz", x=normal(128, 64, seed=5), **weights)
    np.savez(tmp_path / "second.npz", x=normal(128, 64, seed=6))
    command = ("model.mlir", "--inputs", "inputs.npz", "--choose-formats", "formats.json")
    return lambda *flags: show(*command, *flags, cwd=tmp_path)


def test_the_chosen_formats_stand_beside_the_uniform_ones(choose, tmp_path):
    page = choose("--pcc", "0.999", "--holdout", "second.npz")
    runs = ["All in bf16.*16 KiB.*passes", "All in bfp8", "All in bfp4.*does not pass", "The chosen mix", "holdout"]
    expect(page.locator(".runs tr:has(td)")).to_have_text([re.compile(run, re.DOTALL) for run in runs])
    weights = page.locator(".weights tbody tr")
    expect(weights).to_have_text([re.compile(r"loud.weight\s+bfp8"), re.compile(r"quiet.weight\s+bfp4")])
    page.get_by_role("button", name="Saved").click()
    expect(weights.first).to_contain_text("quiet.weight")
    written = json.loads((tmp_path / "formats.json").read_text())
    assert json.loads(page.locator(".overrides").text_content()) == written


def test_the_page_says_why_no_formats_were_chosen(choose):
    page = choose("--rel-rms", "0.0001")
    expect(page.locator(".formats summary")).to_contain_text("none chosen")
    expect(page.locator(".formats p.error")).to_be_visible()
    expect(page.locator(".weights")).to_have_count(0)
