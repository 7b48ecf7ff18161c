"""Runs the commands of the manual's page on a nightly run, and reads what they write."""

import json
import re
import shlex
import sys
from xml.etree import ElementTree

import pytest

from support.places import EXAMPLES, ROOT, run

PAGE = (ROOT / "docs/nightly.md").read_text().replace("\\\n", "")
COMMANDS = re.findall(r"^ttnn-validate (.*?)(?:  # exit status (\d))?$", PAGE, re.MULTILINE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nightly")
    (folder / "examples").symlink_to(EXAMPLES)
    (folder / "out").mkdir()
    (folder / "out/next").symlink_to(sys.prefix)
    return folder


@pytest.fixture(scope="module")
def finished(folder):
    return [run(*shlex.split(command), cwd=folder) for command, _ in COMMANDS]


def test_each_command_ends_and_prints_as_the_page_says(finished):
    assert [str(done.returncode) for done in finished] == [status for _, status in COMMANDS]
    printed = "".join(done.stdout for done in finished)
    for quoted in re.findall(r"^```\n(?!\n)(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        assert [line for line in quoted.splitlines() if line.strip().removeprefix("...") not in printed] == []


def test_the_json_says_what_is_new(folder, finished):
    document = json.loads((folder / "out/tuesday.json").read_text())
    standings = [[finding["baseline"] for finding in result["findings"]] for result in document["results"]]
    assert standings == [["new"], ["known"], []]
    assert document["baseline"]["verdict"] == "incomplete"
    assert document["baseline"]["graphs"] == {"new": 1, "known": 2, "gone": 0}


def test_known_findings_fail_no_other_tool(folder, finished):
    suites = ElementTree.parse(folder / "out/junit.xml").getroot()
    results = json.loads((folder / "out/results.sarif").read_text())["runs"][0]["results"]
    assert (suites.get("failures"), suites.get("skipped")) == ("0", "2")
    assert [result["baselineState"] for result in results] == ["unchanged"] * 2
    assert (folder / "out/report.html").read_text().count('class="standing known"') == 2


def test_sarif_keeps_a_fingerprint_across_compiles_and_lists_what_is_gone(folder, finished):
    def results(day, *flags):
        done = run(".", "--sarif", "-", *flags, cwd=EXAMPLES / "nightly" / day)
        return json.loads(done.stdout)["runs"][0]["results"]

    known, absent = results("monday", "--baseline", folder / "out/tuesday.json")
    _, same = results("tuesday")
    assert known["partialFingerprints"]["finding/v2"] == same["partialFingerprints"]["finding/v2"]
    assert (absent["ruleId"], absent["baselineState"]) == ("unchecked", "absent")
