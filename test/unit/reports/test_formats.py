import json
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest

from support.builder import dram
from support.faults import fault, one_op, passing
from support.hostile import NAME, hostile_clash
from support.places import EXAMPLES, run
from ttnn_validate.explorer.scopes import scopes
from ttnn_validate.ir.locations import parse_location
from ttnn_validate.reports.html.page import html_report
from ttnn_validate.reports.junit import junit_report
from ttnn_validate.reports.sarif import sarif_report
from ttnn_validate.reports.ttrt import memory_results

CLASH = EXAMPLES / "cb_clash.mlir"


def test_memory_prints_the_peaks_and_the_tightest_ops_and_adds_them_to_the_json():
    done = run(CLASH, "--memory", "--json", "-")
    rows = [" ".join(line.split()) for line in done.stderr.splitlines()]
    assert 'L1 1,664 KiB 1,297 KiB 128% line 13: ttnn.matmul "mlp.up_proj"' in rows
    assert rows[rows.index("headroom scratch peak program at") + 1].startswith("367 KiB short 640 KiB")
    memory = json.loads(done.stdout)["results"][0]["memory"]
    assert {"buffer": "l1", "size": 1664 * 1024, "step": 7} in memory["peaks"]
    assert memory["ops"][7]["scratch"] == 640 * 1024


def test_ttrt_saves_memory_results_in_its_shape(tmp_path):
    run("run", "--use-graph-capture", CLASH, "--memory", "--save-artifacts", cwd=tmp_path)
    results = json.loads((tmp_path / "ttrt-artifacts/cb_clash.mlir/run/program_0/memory_results.json").read_text())
    assert list(results) == [str(number) for number in range(1, 11)]
    first = results["1"]
    assert list(first) == ["loc", "debug_str", "dram", "l1", "l1_small", "trace"]
    assert first["loc"].startswith('loc("gate"') and "ttnn.sigmoid" in first["debug_str"]
    free = first["l1"]["total_bytes_per_bank"] - 512 * 1024
    assert first["l1"]["largest_contiguous_bytes_free_per_bank"] == first["l1"]["total_bytes_free_per_bank"] == free
    table = [(row["address"], row["size"], row["allocated"]) for row in first["l1"]["block_table"]]
    assert table == [("0", str(free), "no"), (str(free), str(512 * 1024), "yes")]


def test_past_the_limit_memory_results_keep_their_totals(check, monkeypatch):
    monkeypatch.setattr(memory_results, "MAX_LISTED_BLOCKS", 3)
    view = json.loads(memory_results.memory_results(check(CLASH, memory=True).memory))["1"]["l1"]
    assert (view["total_bytes_allocated_per_bank"], view["block_table"]) == (512 * 1024, [])


@pytest.mark.parametrize("name", ["clash", "conv_oom"])
def test_the_visualizer_gets_a_row_for_each_step_also_after_a_failure(check, tmp_path, name):
    (tmp_path / "graph.mlir").write_text(fault(name))
    ops = check(fault(name), memory=True, fix_budget=0).memory.ops
    run("graph.mlir", "--visualizer", "out", "--fix-budget", 0, cwd=tmp_path)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "cluster_descriptor.yaml",
        "config.json",
        "db.sqlite",
    }
    with closing(sqlite3.connect(tmp_path / "out/db.sqlite")) as database:
        names = [name for (name,) in database.execute("SELECT name FROM operations ORDER BY operation_id")]
        failed = [row - 1 for (row,) in database.execute("SELECT operation_id FROM errors")]
        graphs = [json.loads(text) for (text,) in database.execute("SELECT captured_graph FROM captured_graph")]
    assert names == [op.place.op.replace("func.func", "argument") for op in ops]
    assert failed == [op.step for op in ops if op.is_short]
    for op, nodes in zip(ops, graphs, strict=True):
        sizes = [node["params"]["size"] for node in nodes if node["node_type"] == "circular_buffer_allocate"]
        assert op.refused or sum(sizes) == op.scratch


def test_junit_never_counts_what_was_not_checked_as_passed(check):
    reports = [check(text) for text in (passing(), hostile_clash(), one_op("levitate", [dram(32, 32)]), "{")]
    root = ElementTree.fromstring(junit_report(reports))
    assert [root.get(count) for count in ("tests", "failures", "skipped", "errors")] == ["4", "1", "1", "1"]
    assert NAME.partition("\x1b")[0] in root.find(".//failure").get("message")


def test_sarif_points_at_the_op_its_source_and_its_culprit(check, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    (result,) = json.loads(sarif_report([check(CLASH)]))["runs"][0]["results"]
    places = [each["physicalLocation"] for each in result["locations"] + result["relatedLocations"]]
    lines = [(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places]
    assert lines == [("examples/cb_clash.mlir", 13), ("model.py", 42), ("examples/cb_clash.mlir", 11)]
    assert (result["ruleId"], result["level"]) == ("cb_clash", "error")


def test_a_name_adds_no_markup_to_the_page(check):
    plain, hostile = (html_report([check(text, memory=True)]) for text in (fault("clash"), hostile_clash()))
    for markup in ("<script", "</script", "<img", "<!--", "<b>"):
        assert hostile.count(markup) == plain.count(markup)


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ('"model.layers.3.mlp.up_proj"', ["model", "layers.3", "mlp"]),
        ('"jit(f.g)/layers.1.attn/dot_general"("a.py":1:1)', ["jit(f.g)", "layers.1", "attn"]),
        (
            '"7|Block[layers.0]|Linear[layers.0.fc]|/src/a.py:12|forward|aten__mm"',
            ["Block[layers.0]", "Linear[layers.0.fc]"],
        ),
        ('"add.12"', []),
        ('"src/model.py":4:2', []),
        ("unknown", []),
    ],
)
def test_explorer_nests_by_the_name_in_a_location(location, expected):
    assert scopes(parse_location(f"loc({location})")) == expected
