"""What counts as known, on real reports of graphs that change as a compiler changes them."""

import json
from dataclasses import replace

import pytest

from support.builder import Builder, dram
from support.faults import one_op, passing
from ttnn_validate.history.baseline import against, read_baseline
from ttnn_validate.history.names import stable_loc, stable_path
from ttnn_validate.model.errors import DeviceError, InputError
from ttnn_validate.model.report import Report
from ttnn_validate.reports.json_report import json_report
from ttnn_validate.validation.unchecked import interrupted, never_compiled

MONDAY, TUESDAY = 1_800_000_000_000, 1_800_086_400_000


def refused(*names, padding=0, rows=2048):
    """A matmul with too few cores under each name, after some sound ops."""
    g = Builder()
    value = g.argument(dram(32, 32))
    for _ in range(padding):
        value = g.op("relu", value)
    left, right = g.argument(dram(rows, 512)), g.argument(dram(512, 2048))
    return g.returning(value, *(g.matmul(left, right, name, blocks=(4, 1, 1)) for name in names))


@pytest.fixture(scope="module")
def report(check):
    return lambda text, file="g.mlir", **options: replace(check(text, fix_budget=0, **options), file=file)


def since(old, new):
    return against(read_baseline("old.json", json_report(old).encode()), new)


def standings(report):
    return [finding.baseline for finding in report.findings]


@pytest.mark.parametrize(
    ("before", "after", "standing"),
    [
        (refused("dot.12"), refused("dot.345", padding=3), "known"),
        (refused("mlp"), refused("mlp", rows=4096), "known"),
        (refused("dot.12"), refused("dot.345", rows=4096), "new"),
        (refused("layers.3.mlp"), refused("layers.7.mlp"), "new"),
        (refused("dot.1"), refused("dot.1", "dot.2"), "new"),
        (refused("dot.1", "dot.2"), refused("dot.9"), "known"),
        (passing(), refused("dot.1"), "new"),
    ],
    ids=["renumbered", "resized", "another op", "another layer", "one more place", "one place fewer", "regression"],
)
def test_a_finding_is_known_by_what_survives_a_compile(report, before, after, standing):
    (marked,), _ = since([report(before)], [report(after)])
    assert standings(marked) == [standing]
    assert (marked.verdict, marked.deciding_verdict) == ("fail", "fail" if standing == "new" else "pass")


def test_a_mended_finding_is_gone_but_not_one_that_was_not_looked_for(report):
    old = [report(refused("a"))]
    (mended,), _ = since(old, [report(passing())])
    (stopped,), _ = since(old, [interrupted("g.mlir")])
    assert [finding.loc for finding in mended.baseline.gone] == ["a"]
    assert (stopped.baseline.gone, stopped.deciding_verdict) == ((), "incomplete")


def test_what_was_unchecked_is_known_but_an_interruption_never(report):
    levitate, teleport = (report(one_op(name, [dram(32, 32)])) for name in ("levitate", "teleport"))
    uncompiled = never_compiled("g.mlir", "TTIR", strict=False)
    for old, new, verdict in [
        (levitate, report(one_op("levitate", [dram(64, 64)])), "pass"),
        (levitate, teleport, "incomplete"),
        (uncompiled, uncompiled, "pass"),
        (levitate, uncompiled, "incomplete"),
        (interrupted("g.mlir"), interrupted("g.mlir"), "incomplete"),
    ]:
        assert since([old], [new])[0][0].deciding_verdict == verdict


def test_a_malformed_graph_can_be_known_but_not_a_fault_of_the_machine(report):
    machine = Report.invalid("g.mlir", DeviceError("the disk is full"))
    assert since([report("{")], [report("\n{")])[0][0].deciding_verdict == "pass"
    assert since([report(passing())], [report("{")])[0][0].deciding_verdict == "invalid"
    assert since([machine], [machine])[0][0].deciding_verdict == "invalid"


def exported(root, time, model, *reports, stage="ttnn"):
    names = (f"{root}/{model}/irs/{stage}_{model}_g{n}_{time + 1000 * n}.mlir" for n in range(len(reports)))
    return [replace(report, file=name) for report, name in zip(reports, names, strict=True)]


def test_graphs_are_found_under_another_root_and_time_and_after_one_is_added(report):
    sound, bad, added = report(passing()), report(refused("a")), report(passing(9))
    old = exported("/runs/17", MONDAY, "llama", sound, bad) + exported("/runs/17", MONDAY, "vit", bad)
    new = exported("out", TUESDAY, "llama", added, sound, bad) + exported("out", TUESDAY, "bert", bad)
    marked, gone = since(old, new)
    assert [each.baseline.old_file for each in marked] == [None, old[0].file, old[1].file, None]
    assert [each.deciding_verdict for each in marked] == ["pass", "pass", "pass", "fail"]
    assert [each.file for each in gone.reports] == [old[2].file]


def test_a_failure_that_moves_to_another_graph_of_the_model_is_new(report):
    old = exported("x", MONDAY, "m", report(passing(5)), report(refused("a", padding=20)))
    new = exported("x", TUESDAY, "m", report(refused("a", padding=5)), report(passing(20)))
    assert [each.deciding_verdict for each in since(old, new)[0]] == ["fail", "pass"]


def test_a_baseline_that_has_each_stage_of_a_graph_has_it_once(report):
    bad = report(refused("a"))
    old = exported("x", MONDAY, "m", bad) + exported("x", MONDAY + 5, "m", bad, stage="ttnn_runtime")
    (marked,), gone = since(old, exported("x", TUESDAY, "m", bad))
    assert (standings(marked), gone.reports) == (["known"], [])


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("2026-03-01T02-15-00/m.mlir", "2026-03-02T02-16-07/m.mlir", True),
        ("m_20260301.mlir", "m_20260302.mlir", True),
        (f"irs/ttnn_bs32_run1a2b_g0_{MONDAY}.mlir", f"fb_bs32_runf00d_g3_{TUESDAY}.ttnn", True),
        ("resnet18.mlir", "resnet50.mlir", False),
        (f"irs/ttnn_bs32_{MONDAY}.mlir", f"irs/ttnn_bs64_{MONDAY}.mlir", False),
    ],
)
def test_only_times_and_numbers_of_runs_are_left_out_of_a_path(one, other, alike):
    assert (stable_path(one) == stable_path(other)) == alike


def test_a_location_keeps_the_numbers_that_name_a_layer():
    assert stable_loc("41|Linear[layers[3].fc1]|m.py:88|dot.7_tm0") == "#|Linear[layers[3].fc1]|m.py:#|dot.#_tm0"


def test_a_report_with_only_the_first_release_s_keys_is_a_baseline(report):
    bad = report(refused("a"))
    keys = ("severity", "kind", "op", "loc", "location", "line", "message", "places", "ir")
    (result,) = json.loads(json_report([bad]))["results"]
    findings = [{key: finding[key] for key in keys} for finding in result["findings"]]
    old = {"format": 1, "results": [{"file": "g.mlir", "verdict": "fail", "findings": findings}]}
    assert standings(against(read_baseline("old.json", json.dumps(old).encode("utf-16")), [bad])[0][0]) == ["known"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a report"),
        ('{"format": 2, "results": []}', "has format 2"),
        ('{"format": 1, "results": [{"file": 3}]}', "damaged"),
    ],
    ids=["empty", "deep", "list", "later", "damaged"],
)
def test_a_bad_baseline_is_refused_by_name(text, cause):
    with pytest.raises(InputError, match=f"old.json: .*{cause}"):
        read_baseline("old.json", text.encode())
