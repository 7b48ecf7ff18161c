"""What a finding says of other boards, and of where an op came from."""

import pytest

from support.builder import Builder, dram
from support.faults import fault
from ttnn_validate.ir.locations import parse_location


def fragmented_dram():
    g = Builder()
    first, second, third, small = (g.argument(dram(gib, 32768, 16384)) for gib in (3, 3, 3, 1))
    g.free(first)
    g.free(third)
    return g.returning(g.op("repeat", small, to=dram(4, 32768, 16384), repeat_dims="#ttnn.shape<4x1x1>"), second)


def test_the_board_on_which_dram_ran_out_is_not_recommended(check):
    notes = " ".join(check(fragmented_dram(), fix_budget=0).findings[0].notes)
    assert "fragmented" in notes and "by size alone" in notes and "fits on p150" in notes
    assert "n150" not in notes


def test_advice_on_grids_says_that_it_was_not_run(check):
    (note,) = check(fault("grid")).findings[0].notes
    assert "by size alone" in note and "p150" in note and "n150" not in note


def called_from(line):
    return f'loc(callsite("f"("m.py":10:1) at callsite("g"("m.py":{line}:1) at "h"("m.py":99:1))))'


@pytest.mark.parametrize(("other", "callers"), [(21, ["m.py:20:1"]), (20, [])])
def test_the_caller_is_shown_for_a_helper_that_is_called_from_several_places(check, other, callers):
    g = Builder()
    left = g.op("relu", g.argument(dram(64, 96)), at="good")
    text = g.returning(g.op("add", left, g.argument(dram(64, 128)), at="bad"))
    text = text.replace('loc("bad")', called_from(20)).replace('loc("good")', called_from(other))
    (finding,) = check(text).findings
    assert (str(finding.source), list(map(str, finding.callers))) == ("m.py:10:1", callers)


def test_the_parts_of_a_fused_location_are_not_callers():
    assert parse_location('loc(fused["look at"("a.py":1:1), "b.py":2:2])').callers == ()
