"""The plugin's module has no lines that a user could see, so its diagnostics name ops by number."""

import copy
import json
import re

import pytest

from support.builder import Builder, dram
from support.faults import clash, fault
from ttnn_validate import Validator
from ttnn_validate.passes.plugin import answer


def said_by_the_plugin(text, *options):
    diagnostics = json.loads(answer("1", options, text.encode()))["diagnostics"]
    return [each["message"] for diagnostic in diagnostics for each in (diagnostic, *diagnostic["notes"])]


def freed_too_early(freeing_at):
    g = Builder()
    made = g.op("relu", g.argument(dram(32, 32)), at="made")
    g.free(made, at="freeing")
    return g.returning(g.op("exp", made)).replace('loc("freeing")', f"loc({freeing_at})")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (clash(layers=2), [], r"holds 1,000 KiB per core until op \d+"),
        (clash(), ["fix=true"], r"keep the result of \"culprit\" \(ttnn.neg, op 1\) in DRAM"),
        (fault("l1_small"), ["fix-budget=0"], r"from op 2 on, keep tables there"),
        (freed_too_early("unknown"), [], r"move the ttnn.deallocate at op 2 after the tensor's last use \(.*fix=true"),
    ],
    ids=["repeated", "repaired", "bare line", "unnamed op"],
)
def test_every_mention_of_an_op_goes_by_its_number(text, options, expected):
    said = "\n".join(said_by_the_plugin(text, *options))
    assert re.search(expected, said)
    assert not re.search(r"line \d", said)
    assert set(re.findall(r"\bop (\d+)", said)) == set(re.findall(r"op (\d+) is this", said))


def test_a_name_that_looks_like_a_line_is_left_alone():
    said = "\n".join(said_by_the_plugin(freed_too_early('"line 4"')))
    assert 'is freed by "line 4" (ttnn.deallocate, op 2)' in said


def test_a_report_that_mentions_lines_survives_the_cache_and_copying():
    with Validator() as validator:
        fresh = validator.validate(freed_too_early('"cached"'))
        cached = validator.validate(freed_too_early('"cached"'))
    (finding,) = copy.deepcopy(fresh).findings
    assert type(finding.explanation) is str and f"line {finding.culprit.line}" in finding.explanation
    assert cached == fresh
    assert type(cached.findings[0].explanation) is str
