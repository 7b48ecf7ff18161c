"""Every kind of report shows all the advice."""

import html
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from support.faults import clash
from ttnn_validate.model.report import SizeLimit
from ttnn_validate.passes.diagnostics import diagnose
from ttnn_validate.reports.diagnostics import finding_lines
from ttnn_validate.reports.html.page import html_report
from ttnn_validate.reports.json_report import json_report
from ttnn_validate.reports.junit import junit_report
from ttnn_validate.reports.sarif import sarif_report
from ttnn_validate.reports.terminal import Terminal

OVERRIDE = "override-output-layout=culprit=dram:interleaved"
LIMIT = SizeLimit("rows", "dimension 0 of operand 0", size=4096, runs=2656, fails=2688, tight=True)
REWRITE_AND_COST = "a rewrite, equal in exact arithmetic; moves 125.0 MiB more per run"


@pytest.fixture(scope="module")
def report(check):
    """A real one, to which a size limit and the label of a rewrite are added."""
    real = check(clash(), fix=True)
    (finding,) = real.findings
    finding = replace(finding, fixes=(replace(finding.fixes[0], rewrite=True),), size_limit=LIMIT)
    repair = replace(real.repair, changes=(replace(real.repair.changes[0], rewrite=True),))
    return replace(real, findings=(finding,), repair=repair)


def terminal(report):
    stream = io.StringIO()
    Terminal(stream).report(report)
    return stream.getvalue()


def compiler(report):
    return "\n".join(text for each in diagnose(replace(report, repair=None)) for _, text in each.details)


def page(report):
    return html.unescape(html_report([report]))


def junit(report):
    return ElementTree.fromstring(junit_report([report])).find(".//failure").text


def sarif(report):
    (result,) = json.loads(sarif_report([report]))["runs"][0]["results"]
    return result["message"]["text"].format()


@pytest.mark.parametrize("written", [terminal, compiler, page, junit, sarif])
def test_the_advice_is_in_words(report, written):
    text = written(report)
    assert REWRITE_AND_COST in text
    assert OVERRIDE in text
    assert "optimization level 1 is worth a try" in text and "not tried" in text
    assert '{"optimization_level": "1"}' in text
    assert "at most 2,656 rows; it has 4,096" in text


def test_the_advice_is_data_in_the_json(report):
    (result,) = json.loads(json_report([report]))["results"]
    (finding,) = result["findings"]
    for fix in (finding["fixes"][0], result["repair"]["changes"][0]):
        assert (fix["rewrite"], fix["bytes_moved"], fix["options"][0]["text"]) == (True, 125 << 20, OVERRIDE)
    assert finding["recompiles"][0]["verified"] is False
    assert finding["size_limit"]["runs"] == 2656


def test_a_repair_lists_each_change_with_its_cost_and_option(report):
    stream = io.StringIO()
    Terminal(stream).repair("in.mlir", "out.mlir", report.repair)
    assert f"({REWRITE_AND_COST})\n    tt-mlir: {OVERRIDE}\n" in stream.getvalue()
    (remark,) = diagnose(report)
    assert REWRITE_AND_COST in remark.message and ("tt-mlir", OVERRIDE) in remark.details


def test_a_search_that_ended_early_claims_no_limit(report):
    finding = replace(report.findings[0], size_limit=replace(LIMIT, runs=2048, fails=3072, tight=False))
    assert "its limit is between 2,048 and 3,072 rows; it has 4,096" in finding_lines(finding)[-1]


def test_sarif_also_has_the_options_verbatim(report):
    (result,) = json.loads(sarif_report([report]))["runs"][0]["results"]
    texts = [option["text"] for option in result["properties"]["compilerOptions"]]
    assert texts == [OVERRIDE, "optimization-level=1", '{"optimization_level": "1"}']
