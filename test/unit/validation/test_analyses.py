"""Every analysis has one shape, and a new one reaches every report with no code of its own there."""

import io
import json

import msgspec

from support.analysis import DoubtsTheFirstStep, OperandCount, register
from support.faults import fault
from support.places import EXAMPLES, run
from ttnn_validate import Report
from ttnn_validate.reports.html.data import page_data
from ttnn_validate.reports.json_report import json_report
from ttnn_validate.reports.terminal import Terminal

MLP = EXAMPLES / "mlp.mlir"


def test_a_new_analysis_reaches_every_report(check, monkeypatch):
    register(monkeypatch, OperandCount)
    report = check(MLP)
    (table,) = report.tables
    matmul = next(row.step for row in report.steps if row.place.op == "ttnn.matmul")
    (result,) = json.loads(json_report([report]))["results"]
    assert {"step": matmul, "values": [2, "<b>ttnn.matmul</b>"]} in result["operands"]["rows"]
    text = io.StringIO()
    Terminal(text).report(report)
    assert f"operands: {table.summary}" in text.getvalue()
    assert page_data(report)["tables"][0]["byStep"][matmul][0] == 2
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(report), type=Report) == report


def test_an_analysis_that_judges_has_a_say_in_the_verdict(check, monkeypatch):
    register(monkeypatch, DoubtsTheFirstStep)
    report = check(MLP)
    assert (report.verdict, report.notes) == ("incomplete", ("it was doubted",))


def test_an_analysis_that_only_measures_is_left_out_of_trials(check, monkeypatch):
    subjects = []

    class Counted(OperandCount):
        def analyse(self, outcome):
            subjects.append(self.subject)
            return super().analyse(outcome)

    register(monkeypatch, Counted)
    assert check(fault("clash"), fix=True).repair.verdict == "pass"
    assert len(subjects) == 1


def test_the_rows_of_every_analysis_are_keyed_by_step(check):
    report = check(MLP, memory=True, enable_golden=True)
    assert [row.step for row in report.steps] == list(range(len(report.steps)))
    assert report.memory.ops and report.accuracy.ops
    for row in (*report.memory.ops, *report.accuracy.ops):
        assert report.steps[row.step].place == row.place


def test_steps_are_listed_only_on_request(check):
    assert check(MLP).steps == ()
    listed = check(MLP, list_steps=True)
    assert (listed.memory, listed.steps[-1].place.op) == (None, "func.return")
    assert json_report([listed]) == json_report([check(MLP)])


def test_the_page_lists_ops_without_the_memory_run(tmp_path):
    done = run(MLP, "--html", tmp_path / "page.html", "--no-memory", "--json", "-")
    assert json.loads(done.stdout)["results"][0]["memory"] is None
    page = (tmp_path / "page.html").read_text()
    assert '["ttnn.matmul",' in page and len(page) < 200_000
    assert run(MLP, "--memory", "--no-memory").returncode == 2


def test_a_fresh_report_is_plain_data(check):
    examples = EXAMPLES / "accuracy"
    repaired = check(fault("clash"), fix=True)
    blamed = check(examples / "lowering_bug.mlir", reference=examples / "attention_ttir.mlir")
    assert repaired.repair.changes and blamed.accuracy.blames
    for report in (repaired, blamed):
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(report), type=Report) == report
